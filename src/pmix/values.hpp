#pragma once

#include "pmix/library.hpp"
#include "wire/names.hpp"

// Published values, between PMIx's types and the name service's.
namespace muster::pmix {

wire::Value to_wire(const Api& api, const pmix_value_t& value);
// What it points to is kept in `owner`.
pmix_value_t from_wire(const Api& api, wire::Value value, Infos& owner);

}  // namespace muster::pmix
