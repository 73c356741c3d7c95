#!/usr/bin/python3 -S
"""For `gcc -wrapper`. Puts hooks where MSVC does: _penter after the prologue, and with
`-Wa,--pexit` _pexit before each epilogue. Frameless leaves lose their unwind data, as with MSVC.
On 32-bit x86 the entry hook comes first, and exit hooks are tried on both sides of the epilogue."""
import os
import re
import sys

FUNCTION = re.compile(r"\t\.seh_proc\t.*?\t\.seh_endproc\n", re.DOTALL)
NOTES = r"(?:\t\.(?:cfi_|loc ).*\n|\.L[A-Z]+\d+:\n)*"  # What -g puts between instructions.
EPILOGUE = re.compile(
    r"(\t(addq|subq|leaq|movq)\t(\$-?\d+|-?\d*\(%rbp\)|%rbp), %rsp\n" + NOTES + ")?"
    r"(\t(popq\t.*|leave)\n" + NOTES + r")*\tret\n")
FUNCTION_32 = re.compile(r"\t\.cfi_startproc\n.*?\t\.cfi_endproc\n", re.DOTALL)
EPILOGUE_32 = re.compile(
    r"((?:\t(?:popl\t.*|leave|addl\t\$\d+, %esp)\n" + NOTES + r")*)(\tret\b.*\n)")


def instrument_32(function: str, has_exits: bool) -> str:
    function = function.replace("\t.cfi_startproc\n", "\t.cfi_startproc\n\tcall\t__penter\n")
    order = r"\tcall\t__pexit\n\1\2" if function.count("\n") % 2 else r"\1\tcall\t__pexit\n\2"
    return EPILOGUE_32.sub(order, function) if has_exits else function


def instrument(function: str, has_exits: bool) -> str:
    is_leaf = not re.search(r"\.seh_(push|stack|setframe|handler)|\tcall", function)
    function = function.replace("\t.seh_endprologue\n", "\t.seh_endprologue\n\tcall\t_penter\n")
    if has_exits:
        function = EPILOGUE.sub(lambda found: "\tcall\t_pexit\n" + found[0], function)
    return re.sub(r"\t\.seh_.*\n", "", function) if is_leaf else function


def main() -> None:
    arguments = [word for word in sys.argv[1:] if word != "--pexit"]
    if not arguments[0].endswith("as"):
        os.execvp(arguments[0], arguments)
    with open(arguments[-1], "r+", encoding="latin-1") as file:
        pattern, change = ((FUNCTION_32, instrument_32) if "i686" in arguments[0]
                           else (FUNCTION, instrument))
        text = pattern.sub(lambda found: change(found[0], "--pexit" in sys.argv), file.read())
        file.seek(0)
        file.truncate()
        file.write(text)
    os.execvp(arguments[0], arguments)


main()
