// What x86_64_hooks.S knows of the runtime's structures. x86_64_layout.cpp holds it to them.
#pragma once

#define GATE _ZN8ticktree7runtime4gateE
#define SITE_TABLE _ZN8ticktree7runtime10site_tableE
#define THIS_THREAD _ZN8ticktree7runtime11this_threadE

#define GATE_RESTART_OFFSET 12

#define SITE_MULTIPLIER 0x9E3779B97F4A7C15
#define SITE_BYTES 64
#define SITE_PC 0
#define SITE_KEY 8
#define SITE_FUNCTION 16
#define SITE_PARENT_DISTANCE 24
#define SITE_CFA_OFFSET 40
#define SITE_RETURN_OFFSET 44
#define SITE_FROM_FP 52
#define SITE_ID 56
#define SITE_FLAGS 60

#define FRAME_BYTES 64
#define FRAME_KEY 0
#define FRAME_CFA 8
#define FRAME_SP 16
#define FRAME_FUNCTION 24
#define FRAME_SLOT 32
#define FRAME_RETURN_ADDRESS 40
#define FRAME_ENTERED 48
#define FRAME_ID 56
#define FRAME_FLAGS 60
#define FRAME_IGNORES 62
#define FRAME_CEILING 1
#define FLAGS_OF_A_CHECKED_EXIT 0x280

#define THREAD_STATE 0
#define THREAD_LAST_TICKS 8
#define THREAD_RING 16
#define STATE_INDEX_MASK 0x7FFF
#define STATE_POSITION_BITS 22

#define RING_LIMIT 16
#define RING_WORDS 192
#define TIME_BITS 12
#define TIME_MASK 0xFFF
#define EXIT_CODE 1
