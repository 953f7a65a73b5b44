#include "assembler.h"
#include "spirv/layout.h"
#include "testing.h"

static Module read_finished() {
    PlanSource source = finish_module();
    Module module;
    assert_true(module_read(&module, source.words, source.word_count));
    return module;
}

TEST(definitions_constants_and_functions_are_found) {
    begin_module();
    EMIT(Name, ID_BUFFER, 'a' | 'b' << 8);
    EMIT(Name, ID_BLOCK, 0x61616161); // Its string never ends.
    begin_function(ID_MAIN);
    end_function();
    Module module = read_finished();
    uint64_t value;
    assert_int_equal(module_type_of(&module, ID_ONE).opcode, SpvOpTypeInt);
    assert_int_equal(module_definition(&module, 1000).length, 0);
    assert_true(module_constant(&module, ID_ONE, &value) && value == 1);
    assert_false(module_constant(&module, ID_BUFFER, &value));
    assert_string_equal(module_name(&module, ID_BUFFER), "ab");
    assert_null(module_name(&module, ID_BLOCK));
    assert_int_equal(module_function(&module, ID_MAIN)->end, module.word_count);
    assert_null(module_function(&module, ID_ONE));
    assert_true(module_entry_point(&module, "main", SpvExecutionModelGLCompute).length);
    assert_false(module_entry_point(&module, "main", SpvExecutionModelVertex).length);
    module_free(&module);
}

TEST(decoration_groups_are_applied) {
    begin_module();
    uint32_t group = new_id(), value = 0;
    EMIT(Decorate, group, SpvDecorationAlignment, 16);
    EMIT(DecorationGroup, group);
    EMIT(GroupDecorate, group, ID_BUFFER);
    EMIT(GroupMemberDecorate, group, ID_BLOCK, 3);
    Module module = read_finished();
    assert_true(module_decoration(&module, ID_BUFFER, NO_MEMBER, SpvDecorationAlignment, &value));
    assert_int_equal(value, 16);
    assert_true(module_decoration(&module, ID_BUFFER, NO_MEMBER, SpvDecorationBinding, nullptr));
    assert_true(module_decoration(&module, ID_BLOCK, 3, SpvDecorationAlignment, nullptr));
    assert_false(module_decoration(&module, ID_BLOCK, 0, SpvDecorationAlignment, nullptr));
    module_free(&module);
}

static void assert_extent(const Module *module, Layout layout, uint64_t bytes, bool dense) {
    LayoutExtent extent = layout_extent(module, layout, nullptr);
    assert_int_equal(extent.bytes, bytes);
    assert_int_equal(extent.dense, dense);
}

TEST(extents_follow_offsets_and_strides) {
    begin_module();
    uint32_t vector = new_id(), matrix = new_id(), padded = new_id();
    EMIT(MemberDecorate, padded, 0, SpvDecorationOffset, 0);
    EMIT(MemberDecorate, padded, 1, SpvDecorationOffset, 16);
    EMIT(TypeVector, vector, ID_UINT, 3);
    EMIT(TypeMatrix, matrix, vector, 2);
    EMIT(TypeStruct, padded, ID_UINT, vector);
    Module module = read_finished();
    assert_extent(&module, (Layout){vector}, 12, true);
    assert_extent(&module, (Layout){padded}, 28, false);
    assert_extent(&module, (Layout){matrix, 16}, 28, false);
    assert_extent(&module, (Layout){matrix, 12}, 24, true);
    assert_extent(&module, (Layout){matrix, 16, true}, 40, false);
    assert_extent(&module, (Layout){matrix}, UINT64_MAX, false);
    assert_extent(&module, (Layout){ID_BLOCK}, UINT64_MAX, false);
    module_free(&module);
}

int main() {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(definitions_constants_and_functions_are_found),
        cmocka_unit_test(decoration_groups_are_applied),
        cmocka_unit_test(extents_follow_offsets_and_strides),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
