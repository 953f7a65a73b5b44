#include <glob.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/platform.h"
#include "scratch.h"

static bool publish(const char *folder, const char *suffix, const char *text) {
    FILE *file = output_begin(folder, suffix);
    if (file)
        fputs(text, file);
    return output_commit(file, suffix);
}

// Output names and the one complaint belong to a process, so each scenario gets its own.
static void assert_holds_in_child(bool (*scenario)()) {
    pid_t child = fork();
    if (!child)
        _exit(!scenario());
    int status;
    waitpid(child, &status, 0);
    assert_int_equal(status, 0);
}

static size_t count_files(const char *pattern) {
    glob_t found = {};
    glob(pattern, GLOB_BRACE, nullptr, &found);
    size_t count = found.gl_pathc;
    globfree(&found);
    return count;
}

static const char *only_file_text(const char *pattern) {
    glob_t found = {};
    glob(pattern, 0, nullptr, &found);
    assert_int_equal(found.gl_pathc, 1);
    const char *text = file_text(found.gl_pathv[0]);
    globfree(&found);
    return text;
}

static const char *own_name(const char *prefix, const char *suffix) {
    static char name[128];
    snprintf(name, sizeof name, "%soutput_test-%d%s", prefix, getpid(), suffix);
    return name;
}

static void assert_one_message(const char *part) {
    const char *said = messages();
    assert_contains(said, part);
    assert_string_equal(strchr(said, '\n'), "\n");
}

static bool write_and_amend() {
    const char *folder = "a b/résultats/";
    return !output_path("json") && publish(folder, "json", "old") &&
           publish(folder, "html", "page") && publish(folder, "json", "[1]\n") &&
           output_replace_tail("json", 2, ",2]", 3) && output_replace_tail("json", 3, "]", 1) &&
           strcmp(output_path("json"), own_name(folder, ".vkdeps.json")) == 0;
}

TEST(creates_the_folder_and_leaves_only_the_reports) {
    assert_holds_in_child(write_and_amend);
    assert_string_equal(only_file_text("a b/résultats/*.json"), "[1]");
    assert_int_equal(count_files("a b/résultats/{*,.??*}"), 2);
    assert_string_equal(messages(), "");
}

static bool write_after_namesake() {
    write_file(own_name("", ".vkdeps.json"), "earlier");
    return publish(".", "json", "later") && publish(".", "html", "page");
}

TEST(keeps_the_report_of_an_earlier_process_with_this_id) {
    assert_holds_in_child(write_after_namesake);
    assert_string_equal(only_file_text("*-*-2.vkdeps.json"), "later");
    assert_string_equal(only_file_text("*-*-2.vkdeps.html"), "page");
    assert_int_equal(count_files("*.json"), 2);
}

static bool write_as_child() {
    return !output_replace_tail("json", 0, "!", 1) && publish(".", "json", "child");
}

TEST(gives_a_forked_child_its_own_name) {
    assert_true(publish(".", "json", "parent"));
    assert_holds_in_child(write_as_child);
    assert_string_equal(file_text(output_path("json")), "parent");
    assert_int_equal(count_files("*.json"), 2);
}

static bool write_among_links() {
    return symlink("victim", own_name("", ".vkdeps.json")) == 0 &&
           symlink("victim", own_name(".", "-2.0.part")) == 0 &&
           symlink("victim", own_name("", "-3.vkdeps.html")) == 0 && publish(".", "json", "x") &&
           publish(".", "html", "x") && unlink(output_path("json")) == 0 &&
           symlink("victim", output_path("json")) == 0 && !output_replace_tail("json", 0, "x", 1);
}

TEST(follows_no_link_in_the_folder) {
    write_file("victim", "precious");
    assert_holds_in_child(write_among_links);
    assert_string_equal(file_text("victim"), "precious");
}

static bool fail_twice() {
    return !publish("out", "json", "x") && !publish("out", "html", "x") && !output_path("json");
}

TEST(follows_no_link_in_place_of_the_folder) {
    assert_int_equal(mkdir("victim", 0777) || symlink("victim", "out"), 0);
    assert_holds_in_child(fail_twice);
    assert_one_message("out: it is a symbolic link");
    assert_int_equal(count_files("victim/*"), 0);
}

static bool fail_without_privileges() {
    return (getuid() != 0 || setuid(65534) == 0) && fail_twice();
}

TEST(says_once_why_a_folder_is_unusable) {
    assert_int_equal(mkdir("out", 0555), 0);
    assert_holds_in_child(fail_without_privileges);
    assert_one_message("out: Permission denied");
    rmdir("out");
    write_file("out", "");
    assert_holds_in_child(fail_twice);
    assert_one_message("out: Not a directory");
}

static bool outgrow_the_limit() {
    char large[1000] = "";
    memset(large, 'x', sizeof large - 1);
    return setrlimit(RLIMIT_FSIZE, &(struct rlimit){500, 500}) == 0 &&
           publish(".", "json", "[1]") && !output_replace_tail("json", 1, large, strlen(large)) &&
           !publish(".", "json", large);
}

TEST(keeps_the_last_good_report_when_space_runs_out) {
    assert_holds_in_child(outgrow_the_limit);
    assert_string_equal(only_file_text("*.json"), "[1]");
    assert_int_equal(count_files(".??*"), 0);
    assert_one_message("File too large");
}

static bool speak_into_closed_pipe() {
    int ends[2];
    if (pipe(ends) || close(ends[0]) || dup2(ends[1], STDERR_FILENO) < 0)
        return false;
    platform_say("anyone?");
    return true;
}

TEST(survives_a_closed_stderr) {
    assert_holds_in_child(speak_into_closed_pipe);
}

TEST(says_long_text_whole_and_cannot_steer_the_terminal) {
    platform_say("%5000s\n\tlabel \x1b[2J", "");
    assert_string_equal(messages() + strlen("vkdeps: ") + 5000, "\n\tlabel ?[2J\n");
}

int main() {
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(creates_the_folder_and_leaves_only_the_reports),
        SCRATCH_TEST(keeps_the_report_of_an_earlier_process_with_this_id),
        SCRATCH_TEST(gives_a_forked_child_its_own_name),
        SCRATCH_TEST(follows_no_link_in_the_folder),
        SCRATCH_TEST(follows_no_link_in_place_of_the_folder),
        SCRATCH_TEST(says_once_why_a_folder_is_unusable),
        SCRATCH_TEST(keeps_the_last_good_report_when_space_runs_out),
        SCRATCH_TEST(survives_a_closed_stderr),
        SCRATCH_TEST(says_long_text_whole_and_cannot_steer_the_terminal),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
