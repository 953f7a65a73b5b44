unit_test(format_test LIBRARIES vkdeps_state)
unit_test(pointers_test LIBRARIES vkdeps_state)
