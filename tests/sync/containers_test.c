// The range map, the handle table and strided patterns, each against a plain array.
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include "base/hash.h"
#include "base/sharded_handles.h"
#include "sync/access.h"

enum { KEYS = 3000, ROUNDS = 200000 };

static uint32_t key_of_round(uint32_t round) {
    return (uint32_t)(hash_mix(hash_mix(7, round), 1) % KEYS);
}

static void keep(void *) {
}

static void range_map_keeps_its_order(void **) {
    static Range ranges[KEYS];
    static bool present[KEYS];
    RangeMap map = {};
    for (uint32_t round = 0; round < ROUNDS; round++) {
        uint32_t key = key_of_round(round), next = key;
        while (next < KEYS && !present[next])
            next++;
        RangeCursor at = range_map_seek(&map, key * UINT64_C(10) + round % 7);
        assert_ptr_equal(range_cursor_item(&at), next < KEYS ? &ranges[next] : nullptr);
        bool draining = round / (ROUNDS / 8) % 2;
        if (next < KEYS && (draining || next == key)) {
            range_cursor_remove(&at);
            present[next] = false;
        } else if (!draining) {
            ranges[key] = (Range){key * UINT64_C(10), key * UINT64_C(10) + 7};
            assert_true(range_cursor_insert(&at, &ranges[key]));
            assert_ptr_equal(range_cursor_item(&at), &ranges[key]);
            present[key] = true;
        }
    }
    range_map_free(&map, keep);
}

static void handles_survive_churn(void **) {
    static Object *objects[KEYS];
    HandleTable table = {nullptr};
    handles_init(&table, (ObjectType){sizeof(Object)});
    for (uint32_t round = 0; round < ROUNDS; round++) {
        uint32_t key = key_of_round(round);
        uint64_t handle = (key + UINT64_C(1)) * 64;
        assert_ptr_equal(handles_find(&table, handle), objects[key]);
        if (objects[key])
            handles_destroy(&table, handle);
        objects[key] = objects[key] ? nullptr : handles_create(&table, handle);
    }
    assert_true(table.all.count <= KEYS);
    handles_free(&table);
}

static void a_repeated_handle_lives_until_its_last_destruction(void **) {
    HandleTable table = {nullptr};
    handles_init(&table, (ObjectType){sizeof(Object)});
    Object *object = handles_create(&table, 5);
    uint16_t generation = object->generation;
    assert_null(handles_create(&table, 5));
    handles_destroy(&table, 5);
    assert_ptr_equal(handles_find(&table, 5), object);
    handles_destroy(&table, 5);
    assert_null(handles_find(&table, 5));
    assert_int_not_equal(object->generation, generation);
    handles_free(&table);
}

static bool has(Pattern pattern, uint64_t address) {
    return (address + pattern.stride - pattern.phase) % pattern.stride < pattern.width;
}

static Pattern pattern_of_key(uint32_t key) {
    uint32_t stride = 2 + key % 11;
    return (Pattern){stride, 1 + key / 11 % (stride - 1), key / 121 % stride};
}

static void patterns_meet_when_they_share_an_address(void **) {
    const Range within = {100, 100 + 12 * 12};
    for (uint32_t round = 0; round < ROUNDS / 10; round++) {
        Pattern a = pattern_of_key(key_of_round(round)), b = pattern_of_key(key_of_round(~round));
        bool shared = false;
        for (uint64_t address = within.begin; address < within.end; address++) {
            shared |= has(a, address) && has(b, address);
            assert_int_equal(pattern_next_run(a, address).begin == address, has(a, address));
        }
        assert_int_equal(patterns_meet(a, b, within), shared);
    }
}

enum { CREATORS = HANDLE_SHARDS + 3 };

static ShardedTable sharded;
static pthread_barrier_t all_created;

// Returns the shard of its object. The threads live together, so that no two have one id.
static void *create_one(void *handle) {
    HandleTable *shard = shards_own(&sharded);
    handles_create(shard, *(uint64_t *)handle);
    pthread_barrier_wait(&all_created);
    return shard;
}

static void any_thread_finds_what_others_put_in_their_shards(void **) {
    shards_init(&sharded, (ObjectType){sizeof(Object)});
    pthread_barrier_init(&all_created, nullptr, CREATORS);
    pthread_t threads[CREATORS];
    uint64_t handles[CREATORS], used = 0;
    for (uint32_t i = 0; i < CREATORS; i++) {
        handles[i] = i + 1;
        assert_int_equal(pthread_create(&threads[i], nullptr, create_one, &handles[i]), 0);
    }
    for (uint32_t i = 0; i < CREATORS; i++) {
        void *shard;
        pthread_join(threads[i], &shard);
        used |= BIT((HandleTable *)shard - sharded.shards);
        const Object *object = shards_find(&sharded, handles[i]);
        assert_true(object && object->handle == handles[i]);
        handles_destroy(shard, handles[i]);
        assert_null(shards_find(&sharded, handles[i]));
    }
    assert_int_equal(used, BIT(HANDLE_SHARDS) - 1);
    shards_free(&sharded);
}

int main() {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(range_map_keeps_its_order), cmocka_unit_test(handles_survive_churn),
        cmocka_unit_test(any_thread_finds_what_others_put_in_their_shards),
        cmocka_unit_test(a_repeated_handle_lives_until_its_last_destruction),
        cmocka_unit_test(patterns_meet_when_they_share_an_address)};
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
