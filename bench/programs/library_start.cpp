// Starts, gathers an address from every rank, and exits. With "memory", prints the largest rank's
// peak in MiB.
#include <cstdio>
#include <fstream>
#include <muster/muster.hpp>

namespace {

double peak_mebibytes() {
  std::ifstream status("/proc/self/status");
  std::string word;
  while (status >> word && word != "VmHWM:") {
  }
  double kibibytes = 0;
  status >> kibibytes;
  return kibibytes / 1024;
}

}  // namespace

int main(int argc, char** /*argv*/) {
  muster::Runtime job;
  const auto address_of = [](int rank) { return muster::Bytes(64, static_cast<char>(rank)); };
  const auto addresses = job.allgather(address_of(job.rank()));
  for (int rank = 0; rank < job.size(); ++rank) {
    if (addresses[rank] != address_of(rank)) return 1;
  }
  double figure = job.size();
  if (argc > 1) {
    figure = 0;
    for (const auto& peak : job.allgather(muster::to_bytes(peak_mebibytes()))) {
      figure = std::max(figure, muster::from_bytes<double>(peak));
    }
  }
  if (job.rank() == 0) std::printf("%g\n", figure);
}
