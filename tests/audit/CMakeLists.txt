unit_test(cost_test LIBRARIES vkdeps_audit)
