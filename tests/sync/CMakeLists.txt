unit_test(engine_test SOURCES model.c LIBRARIES vkdeps_sync)
unit_test(containers_test LIBRARIES vkdeps_sync)
