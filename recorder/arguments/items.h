// Turns a request and a function's types into the items that a hook records: what each is called,
// and how the runtime reads it.
#pragma once

#include <string>
#include <vector>

#include "recorder/arguments/locations.h"
#include "recorder/options/argument_request.h"
#include "symbolizer/objects/prototype.h"
#include "trace/layout.h"

namespace ticktree::recorder {

struct Item {
  trace::LayoutItem layout;
  format::Reading reading;
};

// What a typed request says of a function that has no debug data.
symbolizer::Prototype prototype_of(const ArgumentRequest& request);

// `places` are those of the parameters. Throws if the request names what the function lacks.
std::vector<Item> argument_items(const ArgumentRequest& request,
                                 const symbolizer::Prototype& prototype,
                                 const std::vector<Place>& places);

std::vector<Item> result_items(const ArgumentRequest& request, const symbolizer::Type& type,
                               const Place& place);

// The handles that a call has stored through its parameters, once it returns.
std::vector<Item> handle_items(const ArgumentRequest& request, const std::vector<Place>& places);

}  // namespace ticktree::recorder
