// Writes the records of trace/format/journal.h. They are kept in memory too, so that a forked child
// can start its own file with them, and so that they can wait for a file. Protected.
#pragma once

#include "runtime/base/containers.h"
#include "trace/format/journal.h"

namespace ticktree::runtime {

// Appends to an array, and notes if memory ran out.
struct ByteSink {
  Array<uint8_t>* bytes;
  bool* failed;
  void operator()(uint8_t byte) const { *failed |= !bytes->push(byte); }
};

// Its fields are written through `out`; it enters the journal when it goes out of scope.
class JournalRecord {
 public:
  explicit JournalRecord(format::RecordType type);
  JournalRecord(const JournalRecord&) = delete;
  JournalRecord& operator=(const JournalRecord&) = delete;
  ~JournalRecord();

  format::FieldWriter<ByteSink> out;

 private:
  Lock lock_;
  bool failed_ = false;
};

// Does nothing for an empty value.
void journal_property(const char* name, format::Text value);

// Starts over in a new file.
void open_journal();
void forget_journal();  // Every record, and the file.

// Where the journal could not be mapped, writes out what is new.
void flush_journal();

}  // namespace ticktree::runtime
