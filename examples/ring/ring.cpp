// Passes a token round the ranks:  muster -n 4 ring
#include <iostream>
#include <muster/muster.hpp>

int main() try {
  muster::Runtime job;
  constexpr int tag = 0;
  const int next = (job.rank() + 1) % job.size();
  const int previous = (job.rank() + job.size() - 1) % job.size();

  if (job.rank() == 0) job.send(next, tag, muster::to_bytes(1));
  const int visited = muster::from_bytes<int>(job.receive(previous, tag).data);
  if (job.rank() == 0) {
    std::cout << "ring of " << visited << " complete\n";
  } else {
    job.send(next, tag, muster::to_bytes(visited + 1));
  }
} catch (const muster::RuntimeError& error) {
  std::cerr << "ring: " << error.what() << '\n';
  return 1;
}
