ticktree_offline_library(ticktree_trace
  chunk_reader.cpp diagnostics.cpp file.cpp journal.cpp layout.cpp live.cpp packing.cpp scanner.cpp symbols.cpp
  marker_index.cpp outline.cpp partial_file.cpp planes.cpp unused_sites.cpp writer.cpp
  USES ticktree_zstd)
target_sources(ticktree_trace PRIVATE $<IF:$<BOOL:${WIN32}>,os_windows.cpp,os.cpp>)
