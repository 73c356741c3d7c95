# cmake -DWEB=folder -DOUTPUT=file -P embed.cmake: joins the page's files, as a list of bytes.

cmake_minimum_required(VERSION 3.22)

file(READ "${WEB}/page.html" page)
file(READ "${WEB}/page.css" style)

# Each module becomes a data: URL in an import map, so the browser loads it as the module that it is.
# Such a URL has no folder, so a relative import becomes the module's name in the map.
file(GLOB_RECURSE names RELATIVE "${WEB}" "${WEB}/*.js")
set(modules "")
set(separator "")
foreach(name IN LISTS names)
  file(READ "${WEB}/${name}" text)
  cmake_path(GET name PARENT_PATH folder)
  string(REGEX MATCHALL "from '\\.[^']*'" imports "${text}")
  foreach(import IN LISTS imports)
    string(REGEX REPLACE "from '(.*)'" "\\1" relative "${import}")
    cmake_path(APPEND folder "${relative}" OUTPUT_VARIABLE target)
    cmake_path(NORMAL_PATH target)
    string(REPLACE "${import}" "from '${target}'" text "${text}")
  endforeach()
  string(APPEND text "//# sourceURL=${name}")
  # These would mean something to the URL, to JSON or to HTML.
  foreach(code 25 23 22 5C 3C 0A 0D 09)
    math(EXPR number "0x${code}")
    string(ASCII ${number} character)
    string(REPLACE "${character}" "%${code}" text "${text}")
  endforeach()
  string(APPEND modules "${separator}\n\"${name}\": \"data:text/javascript;charset=utf-8,${text}\"")
  set(separator ",")
endforeach()

string(REPLACE "@style@" "${style}" page "${page}")
string(REPLACE "@modules@" "${modules}" page "${page}")
file(WRITE "${OUTPUT}.html" "${page}")
file(READ "${OUTPUT}.html" bytes HEX)
string(REGEX REPLACE "(................................)" "\\1\n" bytes "${bytes}")
string(REGEX REPLACE "([0-9a-f][0-9a-f])" "0x\\1," bytes "${bytes}")
file(WRITE "${OUTPUT}" "${bytes}\n")
