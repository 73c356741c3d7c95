// This process's trace file: its name, its size, and writing to it. Protected.
//
// Nothing here fails loudly. Where there is no file yet, each write tries again to create it.
#pragma once

#include "runtime/base/state.h"

namespace ticktree::runtime {

// Creates the file, and moves `process` into it. A forked child leaves its parent's file here.
void open_storage(bool is_forked_child);
// `is_own` is false in a forked child that has opened no file of its own.
void close_storage(bool is_own);

bool has_storage_failed();   // At any write. Reaching the size limit is no failure.
const char* storage_path();  // Empty if there is no file.

// Writes a whole segment, which starts with `chunk`, and maps it. Null if either fails.
void* map_segment(uint64_t offset, const format::ChunkHeader& chunk);
bool can_map();

// `chunk` is followed in memory by its payload. False at the size limit, or if the write fails.
// What is essential may pass the limit.
bool append_chunk(const format::ChunkHeader& chunk, bool is_essential);

bool write_chunk_at(uint64_t offset, const format::ChunkHeader& chunk);

// Space for `count` segments that a full disk cannot take back. Returns its offset, or 0.
uint64_t reserve_segments(uint32_t count, bool is_essential);

// Where `process` could not be mapped, writes it out.
void flush_process_header();

// Also says so on the standard error, once, if the file is in no state to tell.
void count_lost_events(uint64_t words);

uint64_t storage_size();
size_t read_storage(uint64_t offset, void* data, size_t size);

// "OUTPUT.PID" + `suffix` + ".ticks", numbered if that is taken.
os::File::Created create_beside_output(os::File& file, const char* suffix);

}  // namespace ticktree::runtime
