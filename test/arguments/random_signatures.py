"""Writes a C++ program of functions with random signatures, each called once with random values."""
import random
from dataclasses import dataclass

PRELUDE = r"""
#include <cstdint>
#include <string>
#include <string_view>
#define QUIET __attribute__((no_instrument_function))
enum class Verb : uint8_t { kGet = 1, kPut = 200 };
enum Sign { kMinus = -1, kPlus = 70000 };
struct Pair { int a; float b; };
struct Point { float x; float y; float z; };
struct Mixed { double a; long b; };
struct Large { long a; double b; short c; };
struct Bits { unsigned a : 3; int b : 9; bool c; };
struct __attribute__((packed)) Packed { signed char a; long b; };
struct Owner { long a; QUIET ~Owner() { asm volatile(""); } };
struct Empty {};
template <typename T> QUIET __attribute__((always_inline)) inline T hidden(T value) {
  asm volatile("" : "+m"(value));
  return value;
}
volatile double sink;
"""

INTEGERS = {"signed char": (-128, 127), "unsigned char": (0, 255), "short": (-2**15, 2**15 - 1),
            "unsigned short": (0, 2**16 - 1), "int": (-2**31 + 1, 2**31 - 1),
            "unsigned": (0, 2**32 - 1), "long": (-2**63 + 1, 2**63 - 1),
            "unsigned long": (0, 2**64 - 1)}
STRUCTS: dict[str, dict[str, str]] = {
    "Pair": {"a": "int", "b": "float"}, "Point": dict.fromkeys("xyz", "float"),
    "Mixed": {"a": "double", "b": "long"},
    "Large": {"a": "long", "b": "double", "c": "short"},
    "Bits": {"a": "3 bits", "b": "9 bits", "c": "bool"},
    "Packed": {"a": "signed char", "b": "long"}, "Owner": {"a": "long"}, "Empty": {}}
TEXTS = ["const char*", "std::string", "const std::string&", "std::string_view"]
RESULTS = [*INTEGERS, "bool", "float", "double", "Verb", "Sign", "const char*", "std::string",
           "std::string_view", "Pair", "Point", "Mixed", "Large", "Owner", "void"]
# Ticktree shows no long double, but has to step over one.
PARAMETERS = [*INTEGERS, *STRUCTS, *TEXTS, "bool", "Verb", "Sign", "const int&", "long double",
              *["float", "double"] * 3]


def literal(kind: str, chance: random.Random) -> str:
    if kind in STRUCTS:
        return f"{kind}{{{', '.join(literal(held, chance) for held in STRUCTS[kind].values())}}}"
    if kind in TEXTS:
        text = "".join(chance.choices("abcxyz 019", k=chance.choice([0, 3, 15, 16, 23, 70])))
        return f'"{text}"' if kind == "const char*" else f'{plain(kind)}("{text}")'
    if kind in ("float", "double", "long double"):
        return f"({kind}){chance.randint(-4000, 4000) / 8}"
    choices = {"bool": ["true", "false"], "Verb": ["Verb::kGet", "Verb::kPut"],
               "Sign": ["kMinus", "kPlus"], "3 bits": ["1", "6"], "9 bits": ["-200", "77"]}
    if kind in choices:
        return chance.choice(choices[kind])
    low, high = INTEGERS[plain(kind)]
    return f"({plain(kind)}){chance.randint(low, high)}{'L' if low else 'UL'}"


def plain(kind: str) -> str:
    return kind.removeprefix("const ").removesuffix("&") if kind.endswith("&") else kind


def use(kind: str, name: str, chance: random.Random) -> str:
    """One of the things that lead an optimiser to move, split or drop a parameter."""
    how = chance.choice(["read", "read", "read", "ignore", "address", "change"])
    if how == "ignore" or kind == "Empty":
        return ""
    if how == "address":
        return f'asm volatile("" : : "r"(&{name}) : "memory");'
    if kind in STRUCTS:
        members = [member for member in STRUCTS[kind] if chance.random() < 0.7]
        return " ".join(f"sink = {name}.{member};" for member in members)
    if kind in TEXTS:
        return f"sink = {name}[0];" if kind == "const char*" else f"sink = {name}.size();"
    change = f"{name} = {name} / 2 + 1; " if how == "change" and kind in INTEGERS else ""
    return f"{change}sink = (double){name};"


@dataclass
class Function:
    definition: str
    call: str


def function(name: str, chance: random.Random) -> Function:
    kinds = chance.choices(PARAMETERS, k=chance.choice([1, 2, 3, 5, 8, 11]))
    result = chance.choice(RESULTS)
    is_method = chance.random() < 0.2
    linkage = "" if is_method else chance.choice(["", "static "])

    def value(kind: str) -> str:
        text = literal(kind, chance)
        return text if chance.random() < 0.3 else f"hidden({text})"

    body = " ".join(use(kind, f"p{index}", chance) for index, kind in enumerate(kinds))
    ending = "" if result == "void" else f"return {value(result)};"
    parameters = ", ".join(f"{kind} p{index}" for index, kind in enumerate(kinds))
    definition = (f"__attribute__((noinline)) {linkage}{result} {name}({parameters}) {{\n"
                  f"  sink = 0; {body}\n  {ending}\n}}")
    call = f"{name}({', '.join(map(value, kinds))})"
    if is_method:
        definition = f"struct Of_{name} {{\n{definition}\n}};"
        call = f"Of_{name}().{call}"
    is_used = result != "void" and chance.random() < 0.8
    return Function(definition, f"hidden({call});" if is_used else f"{call};")


def program(seed: int, count: int) -> str:
    chance = random.Random(seed)
    functions = [function(f"probe{index}", chance) for index in range(count)]
    calls = "\n  ".join(one.call for one in functions)
    definitions = "\n".join(one.definition for one in functions)
    return f"{PRELUDE}\n{definitions}\nint main() {{\n  {calls}\n}}\n"
