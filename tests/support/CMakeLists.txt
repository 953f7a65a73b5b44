add_library(keep_libraries MODULE keep_libraries.c)
target_compile_options(keep_libraries PRIVATE -fno-sanitize=all)
target_link_options(keep_libraries PRIVATE -fno-sanitize=all)
