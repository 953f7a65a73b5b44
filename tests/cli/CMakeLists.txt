fuzz_target(report SOURCES json_mutator.c LIBRARIES vkdeps_cli)
fuzz_target(units LIBRARIES vkdeps_base)
