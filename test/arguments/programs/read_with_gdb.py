"""For gdb: writes gdb.json, with the arguments and result of each probe in a program."""
import json
import re

import gdb  # type: ignore


def add(values: dict[str, object], name: str, value: gdb.Value) -> None:
    kind = value.type.strip_typedefs()
    if kind.code == gdb.TYPE_CODE_REF:
        add(values, name, value.referenced_value())
    elif "basic_string_view" in str(kind):
        values[name] = value["_M_str"].string(length=int(value["_M_len"]))
    elif "basic_string" in str(kind):
        values[name] = value["_M_dataplus"]["_M_p"].string()
    elif kind.code == gdb.TYPE_CODE_STRUCT:
        for field in kind.fields():
            add(values, f"{name}.{field.name}", value[field])
    elif kind.code == gdb.TYPE_CODE_PTR:
        values[name] = value.string()
    elif kind.code == gdb.TYPE_CODE_ENUM:
        values[name] = str(value).split("::")[-1]
    else:
        convert = {gdb.TYPE_CODE_FLT: float, gdb.TYPE_CODE_BOOL: bool}.get(kind.code, int)
        values[name] = convert(value)


calls: dict[str, dict[str, object]] = {}
with open("main.cpp") as source:
    for probe in set(re.findall(r"\bprobe\d+", source.read())):
        gdb.Breakpoint(probe, internal=True)
gdb.execute("run", to_string=True)
while gdb.selected_inferior().pid:
    frame = gdb.selected_frame()
    values = calls[frame.name().partition("[abi:")[0]] = {}
    for symbol in frame.block():
        if symbol.is_argument and symbol.name != "this":
            add(values, symbol.name, symbol.value(frame))
    result_type = frame.function().type.target()
    finish = gdb.FinishBreakpoint(internal=True)
    gdb.execute("continue", to_string=True)
    if result_type.code != gdb.TYPE_CODE_VOID:
        # gdb 13 looks in the registers for a small class that is returned in memory.
        is_in_memory = str(result_type) == "Owner"
        result = gdb.parse_and_eval("*(Owner*)$rax") if is_in_memory else finish.return_value
        add(values, "result", result)
    gdb.execute("continue", to_string=True)
with open("gdb.json", "w") as out:
    json.dump(calls, out)
