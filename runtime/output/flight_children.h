// Keeps the flight recordings of a program's children from piling up. Of those that have ended, the
// latest are kept, up to the size limit, and as much again of those that crashed. Protected.
#pragma once

namespace ticktree::runtime {

#ifdef _WIN32

inline bool join_flight_family() { return false; }
inline void note_flight_crash() {}
inline void leave_flight_family() {}

#else

// Once this process has its file: drops what no longer fits. False for the family's first process,
// which is always kept.
bool join_flight_family();

void note_flight_crash();  // Anywhere.
void leave_flight_family();

#endif

}  // namespace ticktree::runtime
