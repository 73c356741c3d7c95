# The one table of hooks and compiler flags. `ticktree cc` and `ticktree doctor` read it through
# hooks.h.in; ticktree_instrument(), the link stubs and the runtime's exports read it here.

# A macro, since ticktree_instrument() is called from folders that never saw these variables.
macro(_ticktree_hook_table)
  # The functions that instrumented code calls, as entry and exit.
  set(portable_hooks __cyg_profile_func_enter __cyg_profile_func_exit)
  set(return_hooks __fentry__ __return__)
  set(microsoft_hooks _penter _pexit)
  set(line_hooks __sanitizer_cov_trace_pc)
  # Dynamic links reach these through stubs: see toolchain/link/hook_stub.S.
  set(stubbed_hooks ${portable_hooks} ${return_hooks} ${line_hooks})
  # A module that imports one of these is instrumented. The entry hooks of ELF prove nothing, since
  # the link line asks for them by name.
  set(telltale_hooks __cyg_profile_func_exit __return__ _penter ${line_hooks})

  # Linked in, it makes standby the default: see toolchain/link/standby.cpp.
  set(standby_symbol ticktree_standby_default_)

  set(every_function_flags -finstrument-functions)
  set(clang_flags -finstrument-functions-after-inlining)
  # -fprofile is -pg without gmon.out. The last three keep one entry and one exit for each call,
  # under the right name: no tail jumps, no function split in two, no two functions merged.
  set(return_hook_flags -fprofile -mfentry -minstrument-return=call -fno-optimize-sibling-calls
                        -fno-partial-inlining -fno-ipa-icf)
  set(first_gcc_with_return_hooks 9)
  # Where nothing instruments after inlining, this comes closest: most inlined calls are the
  # standard library's. The paths match as substrings.
  set(portable_flags -finstrument-functions
      "-finstrument-functions-exclude-file-list=/usr/include/,/include/c++/,/lib/gcc")
  set(microsoft_flags /Gh /GH)
  set(microsoft_every_function_flags /Ob0)
  set(gcc_line_flags -fsanitize-coverage=trace-pc)
  # clang would leave out the blocks that others imply.
  set(clang_line_flags -fsanitize-coverage=bb,trace-pc,no-prune)

  # With one of these the user has chosen the hooks, and gets no others.
  set(own_hook_flags -finstrument-functions -finstrument-functions-after-inlining
                     -finstrument-functions-once -fno-instrument-functions)
  # gcc writes the call of __fentry__ in AT&T syntax, whatever -masm says, and puts it where gold
  # looks for a split stack's check.
  set(flags_against_return_hooks -masm=intel -fsplit-stack)
  # gprof's. clang has one place for a hook after inlining, and gives it to mcount. Debian's gcc 16
  # calls __fentry__ for it, which beside other hooks would count each call twice.
  set(gprof_flags -pg -p)
  set(gcc_flags_beside_gprof -mno-fentry)
endmacro()

# The functions of <ticktree.h>, which is their only list.
function(_ticktree_header_functions header out)
  file(STRINGS "${header}" declarations REGEX "^[a-z0-9_]+ ticktree_[a-z_]+\\(")
  string(REGEX MATCHALL "ticktree_[a-z_]+\\(" names "${declarations}")
  list(TRANSFORM names REPLACE "\\(" "")
  set(${out} ${names} PARENT_SCOPE)
endfunction()
