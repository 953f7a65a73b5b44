unit_test(format_test LIBRARIES vkdeps_state)
