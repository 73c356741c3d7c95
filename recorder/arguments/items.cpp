#include "recorder/arguments/items.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "trace/error.h"
#include "trace/format/payload.h"

namespace ticktree::recorder {
namespace {

using format::Reading;
using symbolizer::Member;
using symbolizer::Type;
using trace::ItemType;
using Kind = Type::Kind;

// A struct that is passed by value is shown member by member, if it has no more than these.
constexpr std::size_t kMostMembersShown = 6;

const Type& type_for(ValueType type) {
  static const Type character = {Kind::kCharacter, "char", 1};
  static const Type nothing = {Kind::kVoid};
  const auto pointer_to = [](const Type& target) {
    return Type{
        .kind = Kind::kPointer, .size = 8, .target = [&target]() -> const Type& { return target; }};
  };
  static const std::array<Type, kValueTypes.size()> types = {
      Type{Kind::kSigned, "", 4},   Type{Kind::kSigned, "", 8},  Type{Kind::kUnsigned, "", 4},
      Type{Kind::kUnsigned, "", 8}, Type{Kind::kBoolean, "", 1}, Type{Kind::kFloat, "", 4},
      Type{Kind::kFloat, "", 8},    pointer_to(nothing),         pointer_to(character),
      pointer_to(nothing)};
  return types.at(static_cast<std::size_t>(type));
}

struct Object {
  const Type* type;
  Place place;
  unsigned field_bits = 0;

  bool points() const { return type->kind == Kind::kPointer || type->kind == Kind::kReference; }
  Object pointee() const { return {&type->target(), {place.number(64, false)}}; }
  Object member(const Member& held) const {
    return {held.type, place.inner(held.offset_bits), held.bits};
  }
};

[[noreturn]] void refuse_choice(const std::string& cause) {
  throw Error(cause, Error::kWrongUsage);
}

std::optional<Object> find_member(const Object& object, const std::string& name,
                                  std::vector<std::string>& seen) {
  for (const Member& member : object.type->members) {
    if (member.name == name) return object.member(member);
    if (!member.name.empty()) seen.push_back(member.name);
  }
  for (const Member& member : object.type->members) {
    if (!member.name.empty()) continue;
    if (auto inherited = find_member(object.member(member), name, seen)) return inherited;
  }
  return std::nullopt;
}

// The pointer within a unique_ptr or a shared_ptr, which is the first that it holds.
std::optional<Object> first_pointer(const Object& object) {
  if (object.points()) return object;
  for (const Member& member : object.type->members) {
    if (auto found = first_pointer(object.member(member))) return found;
  }
  return std::nullopt;
}

bool is_smart_pointer(const Type& type) {
  return type.name.starts_with("shared_ptr<") ||
         (type.name.starts_with("unique_ptr<") && type.size == 8);
}

Object through_wrappers(Object object) {
  if (object.type->kind == Kind::kReference) object = object.pointee();
  return is_smart_pointer(*object.type) ? first_pointer(object).value_or(object) : object;
}

Object member_named(Object object, const std::string& name) {
  if (object.points()) object = object.pointee();
  std::vector<std::string> seen;
  if (const std::optional<Object> found = find_member(object, name, seen)) return *found;
  const std::string& owner = object.type->name;
  if (object.type->is_incomplete)
    refuse_choice(
        fmt::format("the debug data only declares {}. Compile with gcc's -femit-class-debug-always "
                    "or clang's -fstandalone-debug.",
                    owner));
  refuse_choice(fmt::format("{} has no member {}.{}", owner.empty() ? "that value" : owner, name,
                            seen.empty() ? "" : fmt::format(" It has {}.", fmt::join(seen, ", "))));
}

Object element_at(const Object& object, std::size_t index) {
  if (!object.points() && object.type->kind != Kind::kArray)
    refuse_choice(fmt::format("[{}] follows what is no pointer or array.", index));
  const Type& element = object.type->target();
  if (index && !element.size) refuse_choice("the size of its elements is not known.");
  const Place first = object.points() ? object.pointee().place : object.place;
  return {&element, first.inner(8 * index * element.size)};
}

Reading reading_of(Reading::Kind kind, const MaybeLocation& value,
                   const MaybeLocation& size = constant_value(-1)) {
  return value && size ? Reading{kind, *value, *size} : Reading();
}

Reading text_reading(const Object& object) {
  const Place& place = object.place;
  const MaybeLocation first = place.number(64, false);
  const MaybeLocation second = place.inner(64).number(64, false);
  switch (object.type->text) {
    case Type::Text::kGnuString:
    case Type::Text::kLlvmView:
      return reading_of(Reading::kCountedText, first, second);
    case Type::Text::kGnuView:
      return reading_of(Reading::kCountedText, second, first);
    case Type::Text::kLlvmString:
      return reading_of(Reading::kLibcxxString, place.start());
    case Type::Text::kOldGnuString:  // Its size lies three words before its characters.
      return reading_of(Reading::kCountedText, first, loaded_from(plus(first, -24), 8));
    case Type::Text::kNone:
      break;
  }
  if (object.points()) return reading_of(Reading::kCString, first);
  const auto size = static_cast<std::int64_t>(object.type->size);
  return reading_of(Reading::kCString, place.start(), constant_value(size ? size : -1));
}

Item number_item(const std::string& label, const Object& object) {
  static const std::map<Kind, ItemType> kTypes = {
      {Kind::kSigned, ItemType::kSigned},    {Kind::kUnsigned, ItemType::kUnsigned},
      {Kind::kBoolean, ItemType::kBoolean},  {Kind::kCharacter, ItemType::kCharacter},
      {Kind::kFloat, ItemType::kFloat},      {Kind::kPointer, ItemType::kPointer},
      {Kind::kReference, ItemType::kPointer}};
  const Type& type = *object.type;
  const auto found = kTypes.find(type.kind);
  if (found == kTypes.end()) return {{label}};
  // Only the lowest bit of a bool is sure to be set where an optimiser has had it.
  const std::uint64_t bits = type.kind == Kind::kBoolean ? 1
                             : object.field_bits         ? object.field_bits
                                                         : 8 * type.size;
  return {
      {label, found->second, static_cast<unsigned>(type.size), false, type.enumerators},
      reading_of(Reading::kNumber, object.place.number(bits, type.kind == Kind::kSigned ||
                                                                 type.kind == Kind::kCharacter))};
}

void add_items(const std::string& label, Object object, std::vector<Item>& items) {
  if (object.points()) {
    const Type& target = object.type->target();
    const bool is_large = target.kind == Kind::kRecord || target.kind == Kind::kUnion ||
                          target.kind == Kind::kOther || target.kind == Kind::kArray;
    if (target.text != Type::Text::kNone ||
        (object.type->kind == Kind::kReference && (!is_large || is_smart_pointer(target))))
      object = object.pointee();
  }
  if (is_smart_pointer(*object.type)) object = through_wrappers(object);
  const Type& type = *object.type;
  if (type.text != Type::Text::kNone ||
      ((type.kind == Kind::kPointer || type.kind == Kind::kArray) &&
       type.target().kind == Kind::kCharacter))
    return items.push_back({{label, ItemType::kText}, text_reading(object)});
  if (type.kind != Kind::kRecord || type.is_incomplete)
    return items.push_back(number_item(label, object));
  std::vector<Item> members;
  for (const Member& member : type.members) {
    if (members.size() > kMostMembersShown) break;
    // A reference could lead back to the struct itself.
    const std::string name = member.name.empty() ? label : label + "." + member.name;
    if (member.type->kind == Kind::kReference) {
      members.push_back(number_item(name, object.member(member)));
    } else {
      add_items(name, object.member(member), members);
    }
  }
  // The members of the standard library's classes would say nothing to their user.
  const auto is_reserved = [](const Item& item) {
    return item.layout.name.find("._M_") != std::string::npos ||
           item.layout.name.find(".__") != std::string::npos;
  };
  if (members.size() > kMostMembersShown || std::ranges::any_of(members, is_reserved))
    members = {{{label}}};
  items.insert(items.end(), members.begin(), members.end());
}

Object retyped(Object object, std::optional<ValueType> wanted) {
  if (!wanted) return object;
  object = through_wrappers(object);
  const Type& type = type_for(*wanted);
  const Type& own = *object.type;
  if (*wanted == ValueType::kText && own.text != Type::Text::kNone) return object;
  if (*wanted == ValueType::kText && own.kind == Kind::kArray)
    return {&type,
            {.parts = object.place.start() ? std::vector<Place::Part>{{0, 8, *object.place.start()}}
                                           : std::vector<Place::Part>()}};
  // Where debug data knows better than the request, it wins.
  if (own.size < type.size || object.field_bits ||
      (own.kind == Kind::kFloat) != (type.kind == Kind::kFloat) ||
      (own.kind == Kind::kFloat && own.size != type.size))
    return object;
  return {&type, object.place};
}

std::size_t index_of_parameter(const ArgumentRequest& request, std::size_t position,
                               const symbolizer::Prototype& prototype) {
  const ValueChoice& choice = request.choices->at(position);
  const auto& parameters = prototype.parameters;
  const auto named = std::ranges::find(parameters, choice.parameter, &symbolizer::Parameter::name);
  const bool counts =
      request.is_typed() && (named == parameters.end() ||
                             std::ranges::any_of(*request.choices, &ValueChoice::is_skipped));
  const auto index = counts ? position : static_cast<std::size_t>(named - parameters.begin());
  if (index < parameters.size()) return index;
  std::vector<std::string> names;
  for (const symbolizer::Parameter& parameter : parameters)
    names.push_back(parameter.name.empty() ? "_" : parameter.name);
  refuse_choice(fmt::format("it has no parameter {}. Its parameters are ({}).", choice.parameter,
                            fmt::join(names, ", ")));
}

}  // namespace

symbolizer::Prototype prototype_of(const ArgumentRequest& request) {
  static const Type nothing = {Kind::kVoid};
  symbolizer::Prototype prototype = {.result =
                                         request.result ? &type_for(*request.result) : &nothing};
  for (const ValueChoice& choice : request.choices.value_or(std::vector<ValueChoice>()))
    prototype.parameters.push_back({"", &type_for(choice.type.value_or(ValueType::kPointer))});
  return prototype;
}

std::vector<Item> argument_items(const ArgumentRequest& request,
                                 const symbolizer::Prototype& prototype,
                                 const std::vector<Place>& places) {
  std::vector<Item> items;
  if (!request.choices) {
    for (std::size_t i = 0; i < places.size(); ++i) {
      const symbolizer::Parameter& parameter = prototype.parameters[i];
      const bool has_own_name =
          !parameter.name.empty() && std::ranges::count(prototype.parameters, parameter.name,
                                                        &symbolizer::Parameter::name) == 1;
      add_items(has_own_name ? parameter.name : fmt::format("arg{}", i + 1),
                {parameter.type, places[i]}, items);
    }
    return items;
  }
  for (std::size_t position = 0; position < request.choices->size(); ++position) {
    const ValueChoice& choice = request.choices->at(position);
    if (choice.is_skipped() || choice.type == ValueType::kHandle) continue;
    const std::size_t index = index_of_parameter(request, position, prototype);
    Object object = {prototype.parameters[index].type, places[index]};
    for (const auto& step : choice.steps) {
      const std::string* const name = std::get_if<std::string>(&step);
      object = name ? member_named(through_wrappers(object), *name)
                    : element_at(through_wrappers(object), std::get<std::size_t>(step));
    }
    add_items(choice.label, retyped(object, choice.type), items);
  }
  const auto labelled = [&items](const std::string& label) {
    return std::ranges::find_if(items, [&](const Item& item) { return item.layout.name == label; });
  };
  for (const ValueChoice& choice : *request.choices) {
    const auto text = labelled(choice.label);
    const auto size = labelled(choice.size_label);
    if (text == items.end() || size == items.end() || text->reading.kind != Reading::kCString)
      continue;
    text->reading.size = size->reading.value;
    if (size->reading.kind != Reading::kNumber) text->reading = {};
  }
  return items;
}

std::vector<Item> result_items(const ArgumentRequest& request, const Type& type,
                               const Place& place) {
  std::vector<Item> items;
  if (type.kind != Kind::kVoid) add_items("result", retyped({&type, place}, request.result), items);
  if (request.result == ValueType::kHandle && items.size() == 1) items[0].layout.is_handle = true;
  return items;
}

std::vector<Item> handle_items(const ArgumentRequest& request, const std::vector<Place>& places) {
  std::vector<Item> items;
  for (std::size_t i = 0; request.choices && i < places.size(); ++i) {
    const ValueChoice& choice = request.choices->at(i);
    if (choice.type != ValueType::kHandle) continue;
    items.push_back({{choice.label, ItemType::kPointer, 8, true},
                     reading_of(Reading::kNumber, loaded_from(places[i].number(64, false), 8))});
  }
  return items;
}

}  // namespace ticktree::recorder
