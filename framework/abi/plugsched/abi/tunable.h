/* The description of a setting. A tunable belongs to the instance (`ule.slice=25`); an attribute
 * belongs to each task. Either holds one int64_t. */
#ifndef PLUGSCHED_ABI_TUNABLE_H_
#define PLUGSCHED_ABI_TUNABLE_H_

#include <stdint.h>

enum ps_tunable_type {
  /* A count of `unit`. If that is "ns", "us", "ms" or "s", users may also write a duration. */
  PS_TUNABLE_INTEGER = 1,
  PS_TUNABLE_FLAG = 2,     /* 0 or 1; users may also write on, off, true and false */
  PS_TUNABLE_DURATION = 3, /* ns; users must give a unit */
  PS_TUNABLE_CHOICE = 4    /* an index into `choices` */
};

typedef struct ps_tunable {
  uint32_t size;
  uint32_t type;    /* ps_tunable_type */
  const char* name; /* a tunable called "profile" is set before the others */
  const char* help;
  const char* unit;     /* may be NULL */
  const char* original; /* its name in the original system; may be NULL */
  const char* choices;  /* names separated by commas, for PS_TUNABLE_CHOICE */
  int64_t initial;
  int64_t min; /* the range, for integers and durations */
  int64_t max;
} ps_tunable;

#endif /* PLUGSCHED_ABI_TUNABLE_H_ */
