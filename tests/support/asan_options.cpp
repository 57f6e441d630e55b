// Linked into every program that is built with ASan, so that it holds in any environment.
//
// When a thread-local block of a loaded library happens to start 16 bytes into a page, GCC 12's
// runtime takes the bytes before it for its bounds, and the leak check crashes on those. Such
// blocks are still searched without the interceptor, as allocations of the dynamic linker.
// NOLINTNEXTLINE(*-reserved-identifier, cert-dcl*, *-identifier-naming): the runtime's name.
extern "C" const char* __asan_default_options() { return "intercept_tls_get_addr=0"; }
