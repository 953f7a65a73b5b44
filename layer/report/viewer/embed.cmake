# Joins the viewer into one page, OUTPUT, for the layer to embed.
# Run as: cmake -DOUTPUT=FILE -P embed.cmake

# The modules become one, so each follows those whose values it needs while loading, and all share
# one scope. Comments and indentation are dropped, as every report carries a copy.
set(scripts dom format data names parts search relations inspector surface layout graph_scene
            graph_view lanes tracks timeline_view host_view overview findings steering barriers
            pipelines timing run main)
set(styles theme frame parts)

function(join result suffix)
  set(all "")
  foreach(name IN LISTS ARGN)
    file(READ "${CMAKE_CURRENT_LIST_DIR}/${name}.${suffix}" text)
    string(APPEND all "\n${text}")
  endforeach()
  string(REGEX REPLACE "\n +" "\n" all "${all}")
  string(REGEX REPLACE "\n/\\*[^*]*\\*+([^/*][^*]*\\*+)*/" "" all "${all}")
  string(REGEX REPLACE "\n(//[^\n]*|import [^;]*;)" "" all "${all}")
  string(REPLACE "\nexport " "\n" all "${all}")
  set(${result} "${all}" PARENT_SCOPE)
endfunction()

join(script js ${scripts})
join(style css ${styles})
file(READ "${CMAKE_CURRENT_LIST_DIR}/page.html" page)
# The layer adds the report and these closing tags.
string(REGEX REPLACE "</body>.*" "" page "${page}")
string(REPLACE "/* STYLE */" "${style}" page "${page}")
string(REPLACE "/* SCRIPT */" "${script}" page "${page}")
file(WRITE "${OUTPUT}" "${page}")
