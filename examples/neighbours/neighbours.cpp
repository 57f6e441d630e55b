// Starts as a communication library would: swaps addresses, and picks a way to each peer.
//   muster -n 4 neighbours
#include <unistd.h>

#include <iostream>
#include <muster/muster.hpp>

int main() try {
  muster::Runtime job;
  const auto addresses = job.allgather("pid " + std::to_string(::getpid()));

  if (job.rank() != 0) return 0;
  for (int peer = 1; peer < job.size(); ++peer) {
    const bool near = job.locality(peer) <= muster::Locality::host;
    std::cout << "rank " << peer << " is " << addresses[peer] << " on " << job.host(peer)
              << ": use " << (near ? "shared memory" : "the network") << '\n';
  }
} catch (const muster::RuntimeError& error) {
  std::cerr << "neighbours: " << error.what() << '\n';
  return 1;
}
