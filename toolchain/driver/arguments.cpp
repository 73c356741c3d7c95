#include "toolchain/driver/arguments.h"

#include <cctype>
#include <optional>
#include <string_view>

#include "toolchain/driver/invocation.h"

namespace ticktree::toolchain {
namespace {

// The tables are words between spaces.
constexpr std::string_view kOptionsWithValue =
    " -o -x -I -L -l -D -U -A -B -F -T -u -e -z -MF -MT -MQ -MJ -include -imacros -include-pch"
    " -isystem -iquote -idirafter -iprefix -iwithprefix -iwithprefixbefore -isysroot -imultilib"
    " -iframework -ivfsoverlay -cxx-isystem -Xlinker -Xassembler -Xpreprocessor -Xclang -Xanalyzer"
    " -Xopenmp-target -mllvm -target -arch -rpath -resource-dir -serialize-diagnostics -specs"
    " -aux-info -dumpbase -dumpbase-ext -dumpdir -wrapper --param --sysroot --config --output"
    " --language --include --serialize-diagnostics ";
constexpr std::string_view kQueries =
    " --version --help --target-help -dumpversion -dumpfullversion -dumpmachine -dumpspecs ";
constexpr std::string_view kStopsAfterPreprocessing =
    " -E -M -MM --preprocess --dependencies --user-dependencies ";
constexpr std::string_view kStopsBeforeLinking =
    " -c -S -fsyntax-only --compile --assemble --precompile --analyze -emit-ast ";

constexpr std::string_view kSourceSuffixes =
    " .c .cc .cp .cxx .cpp .CPP .c++ .C .CC .CXX .cppm .ixx .m .mm .M .cu .F .F90 .F95 .F03 .F08 ";
constexpr std::string_view kPreprocessedSuffixes = " .i .ii .mi .mii .f .for .f90 .f95 .f03 .f08 ";
constexpr std::string_view kHeaderSuffixes = " .h .hh .H .hp .hxx .hpp .HPP .h++ .tcc ";

bool among(std::string_view word, std::string_view table) {
  return word.find(' ') == std::string_view::npos &&
         table.find(' ' + std::string(word) + ' ') != std::string_view::npos;
}

enum class Input { kSource, kPreprocessed, kHeader, kAssemblyWithMacros, kOther };

Input input_kind(std::string_view file, std::string_view language) {
  if (language != "none") {
    if (language == "assembler" || language == "ir") return Input::kOther;
    if (language == "assembler-with-cpp") return Input::kAssemblyWithMacros;
    if (language.ends_with("-header")) return Input::kHeader;
    return language.ends_with("cpp-output") ? Input::kPreprocessed : Input::kSource;
  }
  // An unread response file may hold anything.
  if (file == "-" || file.starts_with('@')) return Input::kSource;
  const size_t dot = file.rfind('.');
  if (dot == std::string_view::npos) return Input::kOther;
  const std::string_view suffix = file.substr(dot);
  if (among(suffix, kSourceSuffixes)) return Input::kSource;
  if (among(suffix, kPreprocessedSuffixes)) return Input::kPreprocessed;
  if (among(suffix, kHeaderSuffixes)) return Input::kHeader;
  return among(suffix, " .S .sx ") ? Input::kAssemblyWithMacros : Input::kOther;
}

// Quotes group, and a backslash takes the next character as it is.
std::vector<std::string> split_words(std::string_view text) {
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  std::vector<std::string> words;
  bool in_word = false;
  char quote = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (quote == 0 && std::isspace(static_cast<unsigned char>(c)) != 0) {
      in_word = false;
      continue;
    }
    if (!in_word) words.emplace_back();
    in_word = true;
    if (c == '\\' && i + 1 < text.size()) {
      words.back() += text[++i];
    } else if (quote != 0 && c == quote) {
      quote = 0;
    } else if (quote == 0 && (c == '"' || c == '\'')) {
      quote = c;
    } else {
      words.back() += c;
    }
  }
  return words;
}

class ArgumentReader {
 public:
  // False if the command is a query or incomplete.
  bool read(std::span<const std::string> arguments) {
    bool options_ended = false;
    for (size_t i = 0; i < arguments.size(); ++i) {
      const std::string& word = arguments[i];
      if (options_ended || word == "-" || !word.starts_with('-')) {
        read_input(word);
      } else if (word == "--") {
        options_ended = true;
      } else if (among(word, kQueries) || word.starts_with("-print-") ||
                 word.starts_with("--print-") || word.starts_with("--help=")) {
        return false;
      } else if (among(word, kOptionsWithValue)) {
        if (++i == arguments.size()) return false;
        read_option(word, arguments[i]);
      } else {
        read_flag(word);
      }
    }
    return true;
  }

  DriverWork work() const {
    DriverWork work = work_;
    work.compiles = !work.sources.empty() && !only_preprocesses_;
    // Without an output, -Wl,--version and the like only ask the linker about itself.
    const bool has_input = has_link_input_ || (passes_to_linker_ && !work_.output.empty());
    if (has_input && !only_preprocesses_ && !only_compiles_) work.link = link_kind();
    return work;
  }

 private:
  LinkKind link_kind() const {
    if (partial_) return LinkKind::kPartial;
    if (shared_) return LinkKind::kDynamic;
    if (without_default_libraries_ && !work_.names_libc) return LinkKind::kFreestanding;
    return static_ ? LinkKind::kStatic : LinkKind::kDynamic;
  }

  void read_input(std::string_view file) {
    const Input kind = input_kind(file, language_);
    work_.preprocesses |= kind != Input::kPreprocessed && kind != Input::kOther;
    if (kind != Input::kAssemblyWithMacros && kind != Input::kOther)
      work_.sources.emplace_back(file);
    has_link_input_ |= kind != Input::kHeader;
  }

  void read_option(const std::string& name, const std::string& value) {
    if (name == "-x" || name == "--language") {
      language_ = value;
    } else if (name == "-o" || name == "--output") {
      work_.output = value;
    } else if (name == "-l") {
      has_link_input_ = true;
      work_.names_libc |= value == "c";
    } else if (name == "-Xlinker") {
      read_linker_word(value);
    } else if (name == "-Xclang") {
      work_.chooses_hooks |= contains(kOwnHookFlags, value);
    } else if (among(name, " -target -arch --config ")) {
      work_.target_flags.insert(work_.target_flags.end(), {name, value});
    }
  }

  void read_flag(const std::string& flag) {
    if (flag.starts_with("-Wl,")) {
      for (size_t start = 4; start != 0; start = flag.find(',', start) + 1) {
        read_linker_word(flag.substr(start, flag.find(',', start) - start));
      }
    } else if (among(flag.substr(0, 2), " -x -o -l ")) {
      read_option(flag.substr(0, 2), flag.substr(2));
    } else if (among(flag, " -m16 -m32 -m64 -mx32 ") || flag.starts_with("--target=") ||
               flag.starts_with("--config=")) {
      work_.target_flags.push_back(flag);
    }
    only_preprocesses_ |= among(flag, kStopsAfterPreprocessing);
    only_compiles_ |= among(flag, kStopsBeforeLinking);
    work_.chooses_hooks |= contains(kOwnHookFlags, flag);
    partial_ |= flag == "-r";
    shared_ |= among(flag, " -shared --shared ");
    static_ |= among(flag, " -static --static -static-pie --static-pie ");
    without_default_libraries_ |= among(flag, " -nostdlib -nodefaultlibs -nolibc ");
  }

  void read_linker_word(std::string_view word) {
    passes_to_linker_ = true;
    partial_ |= among(word, " -r -i -Ur --relocatable ");
    work_.names_libc |= word == "-lc";
    work_.chooses_build_id |= word.starts_with("--build-id");
  }

  DriverWork work_;
  std::string language_ = "none";
  bool only_preprocesses_ = false;
  bool only_compiles_ = false;
  bool has_link_input_ = false;
  bool passes_to_linker_ = false;
  bool partial_ = false;
  bool shared_ = false;
  bool static_ = false;
  bool without_default_libraries_ = false;
};

}  // namespace

std::vector<std::string> expand_response_files(std::span<const std::string> arguments,
                                               const CompilerHost& host) {
  // Ends a file that names itself; gcc gives up after as many.
  int files_left = 2000;
  std::vector<std::string> expanded;
  std::vector<std::string> pending(arguments.rbegin(), arguments.rend());
  while (!pending.empty()) {
    std::string word = std::move(pending.back());
    pending.pop_back();
    std::optional<std::string> text;
    if (word.starts_with('@') && files_left-- > 0) text = host.read_file(word.substr(1));
    if (text) {
      const std::vector<std::string> words = split_words(*text);
      pending.insert(pending.end(), words.rbegin(), words.rend());
    } else {
      expanded.push_back(std::move(word));
    }
  }
  return expanded;
}

DriverWork driver_work(std::span<const std::string> arguments) {
  ArgumentReader reader;
  return reader.read(arguments) ? reader.work() : DriverWork{};
}

}  // namespace ticktree::toolchain
