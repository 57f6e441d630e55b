#pragma once

#include <cstddef>
#include <cstdint>

// Past these, Muster refuses at once.
namespace muster::limits {

constexpr std::uint32_t ranks = 1U << 24;
constexpr std::uint32_t ranks_per_host = 65535;  // PMIx keeps a local rank in 16 bits.
constexpr std::uint32_t hosts = 1U << 20;
constexpr std::size_t input_file = std::size_t{256} << 20;  // Hostfile, rankfile, batch file.
constexpr std::size_t message = std::size_t{1} << 30;
constexpr std::size_t line = std::size_t{1} << 20;  // A longer line of output comes in pieces.
constexpr std::size_t early_messages = std::size_t{64} << 20;  // Held until they are asked for.

}  // namespace muster::limits
