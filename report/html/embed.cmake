# cmake -DWEB=folder -DOUTPUT=file -P embed.cmake: joins the page's files, as a list of bytes.

cmake_minimum_required(VERSION 3.22)

file(READ "${WEB}/page.html" page)
file(READ "${WEB}/page.css" style)

# The scripts share one scope. What one needs while it loads comes before it, and main.js is last.
set(first data.js text.js state.js widgets.js)
file(GLOB others RELATIVE "${WEB}" "${WEB}/*.js")
list(REMOVE_ITEM others ${first} main.js)
set(script "")
foreach(name IN LISTS first others ITEMS main.js)
  file(READ "${WEB}/${name}" text)
  string(APPEND script "${text}")
endforeach()

string(REPLACE "@style@" "${style}" page "${page}")
string(REPLACE "@script@" "${script}" page "${page}")
file(WRITE "${OUTPUT}.html" "${page}")
file(READ "${OUTPUT}.html" bytes HEX)
string(REGEX REPLACE "(................................)" "\\1\n" bytes "${bytes}")
string(REGEX REPLACE "([0-9a-f][0-9a-f])" "0x\\1," bytes "${bytes}")
file(WRITE "${OUTPUT}" "${bytes}\n")
