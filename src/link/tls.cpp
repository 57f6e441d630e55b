#include "link/tls.hpp"

#include <openssl/err.h>
#include <openssl/ssl.h>
#include <sys/socket.h>

#include <cerrno>
#include <cstring>

#include "base/error.hpp"
#include "os/library.hpp"
#include "os/tcp.hpp"

namespace muster::link {

// OpenSSL's functions, and its settings for one key.
struct Tls::Library {
  std::string key;
  os::Library so{"libssl.so.3"};
  MUSTER_IMPORT(so, BIO_clear_flags);
  MUSTER_IMPORT(so, BIO_meth_free);
  MUSTER_IMPORT(so, BIO_meth_new);
  MUSTER_IMPORT(so, BIO_meth_set_ctrl);
  MUSTER_IMPORT(so, BIO_meth_set_read);
  MUSTER_IMPORT(so, BIO_meth_set_write);
  MUSTER_IMPORT(so, BIO_new);
  MUSTER_IMPORT(so, BIO_set_data);
  MUSTER_IMPORT(so, BIO_set_flags);
  MUSTER_IMPORT(so, ERR_clear_error);
  MUSTER_IMPORT(so, SSL_CTX_ctrl);
  MUSTER_IMPORT(so, SSL_CTX_free);
  MUSTER_IMPORT(so, SSL_CTX_new);
  MUSTER_IMPORT(so, SSL_CTX_set_ciphersuites);
  MUSTER_IMPORT(so, SSL_CTX_set_default_read_buffer_len);
  MUSTER_IMPORT(so, SSL_CTX_set_num_tickets);
  MUSTER_IMPORT(so, SSL_CTX_set_psk_client_callback);
  MUSTER_IMPORT(so, SSL_CTX_set_psk_server_callback);
  MUSTER_IMPORT(so, SSL_accept);
  MUSTER_IMPORT(so, SSL_connect);
  MUSTER_IMPORT(so, SSL_free);
  MUSTER_IMPORT(so, SSL_get_error);
  MUSTER_IMPORT(so, SSL_has_pending);
  MUSTER_IMPORT(so, SSL_new);
  MUSTER_IMPORT(so, SSL_read_ex);
  MUSTER_IMPORT(so, SSL_set_bio);
  MUSTER_IMPORT(so, SSL_set_ex_data);
  MUSTER_IMPORT(so, SSL_set_verify);
  MUSTER_IMPORT(so, SSL_write_ex);
  MUSTER_IMPORT(so, TLS_method);
  std::unique_ptr<SSL_CTX, void (*)(SSL_CTX*)> context{SSL_CTX_new(TLS_method()), SSL_CTX_free};
  std::unique_ptr<BIO_METHOD, void (*)(BIO_METHOD*)> sockets{
      BIO_meth_new(BIO_TYPE_SOURCE_SINK, "muster"), BIO_meth_free};
};

namespace {

// OpenSSL gives its callbacks no pointer of ours, only an object to ask for one.
struct TlsAccessors {
  os::Library so{"libssl.so.3"};
  MUSTER_IMPORT(so, BIO_get_data);
  MUSTER_IMPORT(so, SSL_get_ex_data);
};

const TlsAccessors& tls_accessors() {
  static const TlsAccessors accessors;
  return accessors;
}

class TlsStream final : public Stream {
 public:
  TlsStream(std::shared_ptr<Tls::Library> library, os::Fd socket)
      : library_(std::move(library)),
        socket_(std::move(socket)),
        session_(library_->SSL_new(library_->context.get()), library_->SSL_free) {
    BIO* const bio = session_ ? library_->BIO_new(library_->sockets.get()) : nullptr;
    if (bio == nullptr) throw std::bad_alloc();
    os::disable_nagle(socket_);
    library_->BIO_set_data(bio, this);
    library_->SSL_set_bio(session_.get(), bio, bio);
    library_->SSL_set_ex_data(session_.get(), 0, &library_->key);
  }

  // An SSL_ERROR_* value: none once the handshake is over.
  int shake_hands(Tls::Side side) {
    library_->ERR_clear_error();
    // No authority is trusted, so a server that offers a certificate in place of the key fails.
    if (side == Tls::Side::client)
      library_->SSL_set_verify(session_.get(), SSL_VERIFY_PEER, nullptr);
    const auto step = side == Tls::Side::client ? library_->SSL_connect : library_->SSL_accept;
    return library_->SSL_get_error(session_.get(), step(session_.get()));
  }

  [[nodiscard]] int read_fd() const override { return socket_.get(); }
  [[nodiscard]] int write_fd() const override { return socket_.get(); }
  [[nodiscard]] bool has_buffered() const override {
    return library_->SSL_has_pending(session_.get()) != 0;
  }

  std::optional<std::size_t> read(std::span<char> buffer) override {
    library_->ERR_clear_error();
    std::size_t count = 0;
    if (library_->SSL_read_ex(session_.get(), buffer.data(), buffer.size(), &count) == 1) {
      return count;
    }
    return must_wait() ? std::nullopt : std::optional<std::size_t>(0);
  }

  std::optional<std::size_t> write(std::span<const std::string_view> pieces,
                                   const Descriptors* /*descriptors*/) override {
    library_->ERR_clear_error();
    const std::string_view bytes = first_record(pieces);
    std::size_t count = 0;
    if (library_->SSL_write_ex(session_.get(), bytes.data(), bytes.size(), &count) == 1) {
      return count;
    }
    return must_wait() ? std::optional<std::size_t>(0) : std::nullopt;
  }

  // In place of OpenSSL's own socket calls, which raise SIGPIPE.
  static int send_bytes(BIO* bio, const char* bytes, int size) {
    const TlsStream& stream = owner(bio);
    const auto count = ::send(stream.socket_.get(), bytes, size, MSG_DONTWAIT | MSG_NOSIGNAL);
    return stream.outcome(bio, count, BIO_FLAGS_WRITE);
  }

  static int receive_bytes(BIO* bio, char* bytes, int size) {
    const TlsStream& stream = owner(bio);
    const auto count = ::recv(stream.socket_.get(), bytes, size, MSG_DONTWAIT);
    return stream.outcome(bio, count, BIO_FLAGS_READ);
  }

 private:
  static const TlsStream& owner(BIO* bio) {
    return *static_cast<const TlsStream*>(tls_accessors().BIO_get_data(bio));
  }

  int outcome(BIO* bio, ssize_t count, int direction) const {
    const bool again = count < 0 && errno == EAGAIN;
    library_->BIO_clear_flags(bio, BIO_FLAGS_RWS | BIO_FLAGS_SHOULD_RETRY);
    if (again) library_->BIO_set_flags(bio, direction | BIO_FLAGS_SHOULD_RETRY);
    return static_cast<int>(count);
  }

  [[nodiscard]] bool must_wait() const {
    const int error = library_->SSL_get_error(session_.get(), 0);
    return error == SSL_ERROR_WANT_READ || error == SSL_ERROR_WANT_WRITE;
  }

  // Small pieces share a record, and so a system call.
  std::string_view first_record(std::span<const std::string_view> pieces) {
    constexpr std::size_t most = SSL3_RT_MAX_PLAIN_LENGTH;
    if (pieces.front().size() >= most) return pieces.front().substr(0, most);
    record_.clear();
    for (const std::string_view piece : pieces) record_ += piece.substr(0, most - record_.size());
    return record_;
  }

  std::shared_ptr<Tls::Library> library_;
  os::Fd socket_;
  std::unique_ptr<SSL, void (*)(SSL*)> session_;
  Bytes record_;
};

class Handshake final : public Activity {
 public:
  Handshake(os::Loop& loop, std::unique_ptr<TlsStream> stream, Tls::Side side, Connected done)
      : loop_(loop), stream_(std::move(stream)), side_(side), done_(std::move(done)) {
    wait(side == Tls::Side::client ? SSL_ERROR_WANT_WRITE : SSL_ERROR_WANT_READ);
  }

 private:
  void wait(int want) {
    const auto next = [this] { step(); };
    watch_ = want == SSL_ERROR_WANT_READ ? loop_.when_readable(stream_->read_fd(), next)
                                         : loop_.when_writable(stream_->write_fd(), next);
  }

  void step() {
    const int state = stream_->shake_hands(side_);
    if (state == SSL_ERROR_WANT_READ || state == SSL_ERROR_WANT_WRITE) return wait(state);
    watch_.reset();
    const Connected done = std::move(done_);  // It may destroy this.
    if (state == SSL_ERROR_NONE) return done(std::unique_ptr<Stream>(std::move(stream_)));
    done(Failure{Failure::Kind::denied, "the key was refused, or that is not Muster"});
  }

  os::Loop& loop_;
  std::unique_ptr<TlsStream> stream_;
  Tls::Side side_;
  Connected done_;
  Handle watch_;
};

unsigned server_key(SSL* session, const char* /*identity*/, unsigned char* key, unsigned room) {
  const auto& ours = *static_cast<const std::string*>(tls_accessors().SSL_get_ex_data(session, 0));
  return ours.copy(reinterpret_cast<char*>(key), room);
}

unsigned client_key(SSL* session, const char* /*hint*/, char* identity, unsigned identity_room,
                    unsigned char* key, unsigned room) {
  std::strncpy(identity, "muster", identity_room);
  return server_key(session, identity, key, room);
}

}  // namespace

Tls::Tls(std::string key) : library_(std::make_shared<Library>()) {
  constexpr std::size_t read_ahead = std::size_t{64} << 10;
  Library& ssl = *library_;
  ssl.key = std::move(key);
  SSL_CTX* const context = ssl.context.get();
  if (context == nullptr || !ssl.sockets ||
      ssl.SSL_CTX_ctrl(context, SSL_CTRL_SET_MIN_PROTO_VERSION, TLS1_3_VERSION, nullptr) != 1 ||
      ssl.SSL_CTX_set_ciphersuites(context, "TLS_AES_128_GCM_SHA256") != 1) {
    throw Error("OpenSSL refuses to set up TLS 1.3");
  }
  ssl.SSL_CTX_set_psk_client_callback(context, client_key);
  ssl.SSL_CTX_set_psk_server_callback(context, server_key);
  ssl.SSL_CTX_set_num_tickets(context, 0);
  ssl.SSL_CTX_ctrl(context, SSL_CTRL_MODE,
                   SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER | SSL_MODE_ENABLE_PARTIAL_WRITE, nullptr);
  ssl.SSL_CTX_ctrl(context, SSL_CTRL_SET_READ_AHEAD, 1, nullptr);
  ssl.SSL_CTX_set_default_read_buffer_len(context, read_ahead);
  ssl.BIO_meth_set_write(ssl.sockets.get(), TlsStream::send_bytes);
  ssl.BIO_meth_set_read(ssl.sockets.get(), TlsStream::receive_bytes);
  ssl.BIO_meth_set_ctrl(ssl.sockets.get(), [](BIO*, int command, long, void*) {
    return command == BIO_CTRL_FLUSH ? 1L : 0L;
  });
}

Handle Tls::shake_hands(os::Loop& loop, os::Fd socket, Side side, Connected done) const {
  return std::make_unique<Handshake>(loop, std::make_unique<TlsStream>(library_, std::move(socket)),
                                     side, std::move(done));
}

}  // namespace muster::link
