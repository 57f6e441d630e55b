#include "tune/settings.hpp"

#include <gtest/gtest.h>

#include <filesystem>

#include "os/files.hpp"
#include "os/self.hpp"

namespace muster::tune {
namespace {

// A made-up host, with an Open MPI and an MPICH 4.0 installed on it.
class Tuning : public testing::Test {
 protected:
  Tuning() { site(""); }

  void write(const std::string& name, const std::string& text = "") const {
    const std::filesystem::path path = root + name;
    std::filesystem::create_directories(path.parent_path());
    os::write_private_file(path, text);
  }
  void site(const std::string& text) const {
    write("/ompi/lib/libmpi.so.40");
    write("/ompi/etc/openmpi-mca-params.conf", text);
  }

  // What a rank gets that the caller's environment doesn't have.
  [[nodiscard]] Environment settings() const {
    Environment changed;
    for (const Decision& decision : decisions()) {
      if (!decision.value.empty()) changed[decision.name] = decision.value;
    }
    return changed;
  }
  [[nodiscard]] std::vector<Decision> decisions() const {
    return decide({"app", {"app"}, root, environment}, found, find_devices(root),
                  [] { return "/t.xml"; });
  }
  [[nodiscard]] std::string names() const {
    std::string text;
    for (const auto& [name, value] : settings()) text += (text.empty() ? "" : " ") + name;
    return text;
  }

  os::TemporaryFolder folder{testing::TempDir() + "tuning[" + os::random_token(8)};
  std::string root = folder.path();
  Environment environment{{"HOME", root + "/home"}};
  Survey found{
      {{MpiLibrary::Family::open_mpi, root + "/ompi/lib/libmpi.so.40", {{"libopen-pal.so"}}},
       {MpiLibrary::Family::mpich,
        root + "/mpich/lib/libmpich.so.12.2.2",
        {{"libhwloc.so.15", "libfabric.so.1"}}}}};
};

TEST_F(Tuning, APlainHostGetsThemAll) {
  write("/dev/null");
  write("/dev/dri/card0");
  EXPECT_EQ(names(),
            "FI_PROVIDER HWLOC_PLUGINS_BLACKLIST HWLOC_THISSYSTEM HWLOC_XMLFILE OMPI_MCA_btl "
            "OMPI_MCA_mtl OMPI_MCA_shmem UCX_MEM_EVENTS");
}

TEST_F(Tuning, DevicesKeepTheirProbes) {
  const std::string with_fabric = "HWLOC_PLUGINS_BLACKLIST OMPI_MCA_shmem";
  const std::string with_gpu = "FI_PROVIDER OMPI_MCA_btl OMPI_MCA_mtl OMPI_MCA_shmem";
  for (const auto& [device, expected] : Environment{
           {"/sys/class/infiniband/mlx5_0", with_fabric},
           {"/dev/infiniband/uverbs0", with_fabric},
           {"/dev/hfi1_0", with_fabric},
           {"/dev/cxi0", with_fabric},
           {"/dev/nvidia0", with_gpu},
           {"/dev/kfd", with_gpu},
           {"/dev/dri/renderD128", with_gpu},
       }) {
    write(device);
    EXPECT_EQ(names(), expected) << device;
    os::remove_tree(root + "/dev");
    os::remove_tree(root + "/sys");
  }
  write("/dev/xpmem");
  EXPECT_FALSE(settings().contains("UCX_MEM_EVENTS"));
}

TEST_F(Tuning, TheVariableBeatsTheUsersFileWhichBeatsTheSites) {
  site("# btl = self\r\nbtl=^a\r\n btl = ^b # the last counts\r\n");
  EXPECT_EQ(settings()["OMPI_MCA_btl"], "^b,ofi,openib,uct,usnic");
  write("/home/.openmpi/mca-params.conf", "--mca btl ^c");
  EXPECT_EQ(settings()["OMPI_MCA_btl"], "^c,ofi,openib,uct,usnic");
  environment["OMPI_MCA_btl"] = "^d";
  EXPECT_EQ(settings()["OMPI_MCA_btl"], "^d,ofi,openib,uct,usnic");
}

TEST_F(Tuning, AChosenTransportIsLeftAlone) {
  for (const char* const line : {"mtl = ofi", "pml = cm", "pml = ^ob1", "ompi_mtl = ^x",
                                 "mtl_ofi_provider_include = tcp", "mca_base_param_files = /x"}) {
    site(line);
    EXPECT_FALSE(settings().contains("OMPI_MCA_mtl")) << line;
  }
  for (const char* const line : {"btl = self,tcp", "btl = ^tcp", "btl = ^vader"}) {
    site(line);
    EXPECT_FALSE(settings().contains("OMPI_MCA_btl")) << line;
  }
  site("");
  write("/ompi/etc/openmpi-mca-params-override.conf", "btl = ^x");
  EXPECT_FALSE(settings().contains("OMPI_MCA_btl"));
}

TEST_F(Tuning, AChosenKindOfSharedMemoryIsKept) {
  EXPECT_EQ(settings()["OMPI_MCA_shmem"], "^posix,sysv");
  site("shmem_posix_priority = 90");
  EXPECT_EQ(settings()["OMPI_MCA_shmem"], "^sysv");
  for (const char* const line : {"shmem = posix", "shmem = ^mmap", "shmem_mmap_priority = 1"}) {
    site(line);
    EXPECT_FALSE(settings().contains("OMPI_MCA_shmem")) << line;
  }
}

TEST_F(Tuning, UcxIsLeftOutOnlyWhereItWouldNotBeChosen) {
  found.libraries[0].path = root + "/ompi/lib/libmpi.so.40.20.3";
  EXPECT_FALSE(settings().contains("OMPI_MCA_pml"));
  found.libraries[0].path = root + "/ompi/lib/libmpi.so.40.40.7";
  EXPECT_EQ(settings()["OMPI_MCA_pml"], "^ucx");
  for (const char* const line : {"pml = ucx", "pml = ^ob1", "opal_common_ucx_tls = any"}) {
    site(line);
    EXPECT_FALSE(settings().contains("OMPI_MCA_pml")) << line;
  }
}

TEST_F(Tuning, NothingIsMergedWithFilesThatCannotBeFoundOrThatDiffer) {
  environment["OPAL_PREFIX"] = root + "/moved";
  write("/moved/etc/openmpi-mca-params.conf", "btl = ^x");
  EXPECT_FALSE(settings().contains("OMPI_MCA_btl"));
  EXPECT_TRUE(settings().contains("OMPI_MCA_mtl"));
  os::remove_tree(root + "/ompi/etc");
  EXPECT_FALSE(settings().contains("OMPI_MCA_mtl"));
}

TEST_F(Tuning, OtherLibrariesChoicesAreLeftAlone) {
  write("/home/ucx.conf", "UCX_MEM_EVENTS=yes\n");
  environment["FI_PROVIDER"] = "tcp";
  environment["HWLOC_SYNTHETIC"] = "core:4";
  EXPECT_EQ(names(), "OMPI_MCA_shmem");
}

TEST_F(Tuning, ALaunchInsideARankStartsFromWhatTheUserSet) {
  environment["OMPI_MCA_btl"] = "^mine";
  Environment inherited = environment;
  tune::apply(decisions(), inherited);
  inherited["OMPI_MCA_mtl"] = environment["OMPI_MCA_mtl"] = "changed";
  undo(inherited);
  EXPECT_EQ(inherited, environment);
}

TEST_F(Tuning, ADamagedBinaryNeedsNothing) {
  const std::string whole = os::read_file("/bin/sh");
  EXPECT_TRUE(ProgramFile("/bin/sh").linkage().needs("libc.so"));
  for (const std::size_t size : {0, 3, 20, 64, 700, 5000}) {
    write("/cut", whole.substr(0, size));
    EXPECT_TRUE(ProgramFile(root + "/cut").linkage().needed.empty()) << size;
    write("/cut", whole.substr(0, size) + std::string(9000, '\xff'));
    EXPECT_TRUE(ProgramFile(root + "/cut").linkage().needed.empty()) << size;
  }
}

}  // namespace
}  // namespace muster::tune
