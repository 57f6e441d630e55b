// Rank 0 hands out numbers to whoever asks, and adds up their squares:  muster -n 4 workers
#include <iostream>
#include <muster/muster.hpp>

namespace {

enum Tag { result, task };
constexpr long tasks = 100;
constexpr long no_more = 0;

void lead(muster::Runtime& job) {
  long next = 1;
  long sum = 0;
  int working = job.size() - 1;
  const auto results = job.on_message(muster::any_source, result, [&](const muster::Message& got) {
    sum += muster::from_bytes<long>(got.data);
    if (next > tasks) --working;
    job.send(got.source, task, muster::to_bytes(next <= tasks ? next++ : no_more));
  });
  job.wait_until([&] { return working == 0; });
  std::cout << "the squares up to " << tasks << " add up to " << sum << '\n';
}

void work(muster::Runtime& job) {
  long number = 0;
  do {
    job.send(0, result, muster::to_bytes(number * number));
    number = muster::from_bytes<long>(job.receive(0, task).data);
  } while (number != no_more);
}

}  // namespace

int main() try {
  muster::Runtime job;
  if (job.size() < 2) job.abort(2, "workers needs at least 2 ranks");
  job.rank() == 0 ? lead(job) : work(job);
} catch (const muster::RuntimeError& error) {
  std::cerr << "workers: " << error.what() << '\n';
  return 1;
}
