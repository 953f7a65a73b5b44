// Stands in for libFuzzer's main, so that any compiler can run a corpus as a test.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int main(int argc, char **argv) {
    for (int i = 1; i < argc; i++) {
        struct stat status;
        FILE *file = stat(argv[i], &status) == 0 ? fopen(argv[i], "rb") : nullptr;
        if (!file) {
            perror(argv[i]);
            return 1;
        }
        size_t size = status.st_size;
        uint8_t *data = malloc(size ? size : 1);
        size = fread(data, 1, size, file);
        fclose(file);
        puts(argv[i]);
        fflush(stdout);
        LLVMFuzzerTestOneInput(data, size);
        free(data);
    }
    return argc < 2; // An empty corpus tests nothing.
}
