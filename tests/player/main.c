// The interpreter, and the verbs for control flow and processes.
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "player.h"

enum { MAX_VERBS = 128, MAX_THREADS = 32 };

static struct {
    const char *name;
    Verb *run;
} verbs[MAX_VERBS];
static uint32_t verb_count;

void add_verb(const char *name, Verb *verb) {
    if (verb_count == MAX_VERBS)
        die("player: too many verbs");
    verbs[verb_count].name = name;
    verbs[verb_count++].run = verb;
}

void unsupported(const char *what) {
    fprintf(stderr, "player: the driver lacks %s\n", what);
    _exit(EXIT_UNSUPPORTED);
}

static void play_one(Player *p, Statement *s) {
    uint32_t index = 0;
    while (index < verb_count && !is(s->verb, verbs[index].name))
        index++;
    if (index == verb_count)
        reject(s, "unknown verb");
    verbs[index].run(p, s);
    for (uint32_t i = 0; i < s->option_count; i++)
        if (!s->options[i].used)
            reject(s, "unknown option '%s'", s->options[i].key);
}

void play(Player *p, const Statement *script) {
    for (; script; script = script->next) {
        Statement own = *script; // Threads share the script.
        own.iteration = p->iteration;
        play_one(p, &own);
    }
}

static void print_checksums(const Player *p) {
    for (const Object *object = p->named; object; object = object->next) {
        if (object->type != VK_OBJECT_TYPE_BUFFER || !object->mapped || !object->handle)
            continue;
        uint32_t sum = 2166136261U;
        for (VkDeviceSize i = 0; i < object->size; i++)
            sum = (sum ^ object->mapped[i]) * 16777619U;
        printf("checksum %s %08x\n", object->name, sum);
    }
}

void finish(Player *p) {
    if (!p->device)
        return;
    submit_rest(p);
    print_checksums(p);
    if (p->device->leave_alive)
        return;
    destroy_objects(p);
    if (p->owns_device)
        device_close(p->device);
}

VERB(repeat) {
    uint64_t outer = p->iteration, count = number(s, word(s, 0));
    for (p->iteration = 0; p->iteration < count; p->iteration++)
        play(p, s->body);
    p->iteration = outer;
}

typedef struct {
    pthread_t id;
    Player player;
    const Statement *script;
} Thread;

static void *run_thread(void *argument) {
    Thread *thread = argument;
    play(&thread->player, thread->script);
    finish(&thread->player);
    return nullptr;
}

VERB(threads) {
    uint64_t count = number(s, word(s, 0));
    if (count > MAX_THREADS)
        reject(s, "at most %d", MAX_THREADS);
    Thread threads[MAX_THREADS];
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, number_option(s, "stack_kib", 8192) << 10);
    for (uint64_t i = 0; i < count; i++) {
        threads[i] = (Thread){.player = {p->device, .iteration = i, .bind_way = p->bind_way,
                                         .shader_way = p->shader_way},
                              .script = s->body};
        pthread_create(&threads[i].id, &attributes, run_thread, &threads[i]);
    }
    for (uint64_t i = 0; i < count; i++)
        pthread_join(threads[i].id, nullptr);
}

static void play_on_new_device(Statement *s, const Device *instance_of) {
    Player inner = {device_open(s, instance_of), .owns_device = true};
    play(&inner, s->body);
    finish(&inner);
}

VERB(new_instance) {
    play_on_new_device(s, nullptr);
}

VERB(new_device) {
    device(p);
    play_on_new_device(s, p->device);
}

// The child shares nothing of Vulkan with its parent, whose driver threads it does not have.
VERB(fork) {
    pid_t child = fork();
    if (child == 0) {
        Player inner = {};
        play(&inner, s->body);
        finish(&inner);
        exit(0);
    }
    int status;
    if (child < 0 || waitpid(child, &status, 0) != child || status != 0)
        reject(s, "the child failed");
}

VERB(exec) {
    execl("/proc/self/exe", "player", word(s, 0), nullptr);
    reject(s, "failed");
}

VERB(chdir) {
    if (chdir(word(s, 0)) != 0)
        reject(s, "failed");
}

VERB(stop) {
    const char *how = word(s, 0);
    if (is(how, "kill"))
        raise(SIGKILL);
    if (is(how, "abort"))
        abort();
    if (is(how, "_exit"))
        _exit(0);
    if (is(how, "exit"))
        exit(0);
    reject(s, "takes kill, abort, _exit or exit");
}

VERB(sleep) {
    usleep(number(s, word(s, 0)) * 1000);
}

VERB(print_signal_handlers) {
    printf("handlers");
    for (int signal_number = 1; signal_number < SIGRTMIN; signal_number++) {
        struct sigaction action;
        if (sigaction(signal_number, nullptr, &action) == 0 && action.sa_handler != SIG_DFL)
            printf(" %d", signal_number);
    }
    putchar('\n');
}

int main(int argc, char **argv) {
    if (argc != 2)
        die("usage: player 'dispatch write A; dispatch copy A B'");
    setvbuf(stdout, nullptr, _IOLBF, 0);
    Statement *script = script_parse(argv[1]);
    static Player player; // What a scenario leaves alive stays reachable for leak checkers.
    play(&player, script);
    finish(&player);
    script_free(script);
    return 0;
}
