// The tree as a list of whole stacks, for the formats that spell each one out.
#pragma once

#include <functional>
#include <vector>

#include "callgraph/model/profile.h"

namespace ticktree::report {

// Below this depth a function that is already on the stack is not repeated, except as the leaf.
// Self and total costs stay exact, and the output does not grow with the square of the depth.
constexpr std::size_t kDeepestRecursion = 512;

// The stack is outermost first. Of the node, only `calls` and `self` are set.
using StackVisitor =
    std::function<void(const std::vector<callgraph::FunctionId>&, const callgraph::Node&)>;

void for_each_stack(const callgraph::Profile& profile, const StackVisitor& visit);

}  // namespace ticktree::report
