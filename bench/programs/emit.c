// emit LINE_BYTES LINES LINES_PER_WRITE: writes that many lines to stdout.
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int main(int argc, char** argv) {
  if (argc != 4) return 2;
  const long length = atol(argv[1]);
  const long batch = atol(argv[3]);
  char* const lines = malloc(length * batch);
  memset(lines, 'x', length * batch);
  for (long line = 1; line <= batch; ++line) lines[line * length - 1] = '\n';

  for (long left = atol(argv[2]); left > 0; left -= batch) {
    const long size = (left < batch ? left : batch) * length;
    for (long done = 0; done < size;) {
      const ssize_t count = write(STDOUT_FILENO, lines + done, size - done);
      if (count < 0) return 1;
      done += count;
    }
  }
  free(lines);
  return 0;
}
