// Rank N calls leaf 1000 * (N + 1) times.
#include <mpi.h>

static volatile int sink;

__attribute__((noinline)) void leaf(void) { sink++; }

int main(int argc, char** argv) {
  int rank = 0;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  for (int i = 0; i < 1000 * (rank + 1); i++) leaf();
  return MPI_Finalize();
}
