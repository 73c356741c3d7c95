ticktree_offline_library(ticktree_trace
  chunk_reader.cpp diagnostics.cpp file.cpp journal.cpp live.cpp os.cpp packing.cpp scanner.cpp symbols.cpp
  writer.cpp
  USES ticktree_zstd)
