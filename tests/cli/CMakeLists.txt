fuzz_target(report LIBRARIES vkdeps_cli)
fuzz_target(units LIBRARIES vkdeps_base)
