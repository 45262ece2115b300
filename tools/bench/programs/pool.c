/* A pool of four threads, to which the main thread hands jobs in batches. It waits for each batch
 * to finish. Every wait is a pthread_cond_timedwait of 10 ms. It prints a checksum. */
#include <pthread.h>
#include <stdio.h>
#include <time.h>

#include "work.h"

enum { kWorkers = 4, kBatches = 25, kJobsInBatch = 8, kJobRounds = 3000000, kMainRounds = 1500000 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t has_jobs = PTHREAD_COND_INITIALIZER;
static pthread_cond_t batch_done = PTHREAD_COND_INITIALIZER;
static int queued;
static int taken;
static int finished;
static uint64_t checksum;

static void WaitBriefly(pthread_cond_t* condition) {
  const long timeout_ns = 10000000;
  const long second_ns = 1000000000;
  struct timespec due;
  clock_gettime(CLOCK_REALTIME, &due);
  due.tv_sec += (due.tv_nsec + timeout_ns) / second_ns;
  due.tv_nsec = (due.tv_nsec + timeout_ns) % second_ns;
  pthread_cond_timedwait(condition, &lock, &due);
}

static void* Serve(void* unused) {
  pthread_mutex_lock(&lock);
  while (taken < kBatches * kJobsInBatch) {
    if (taken == queued) {
      WaitBriefly(&has_jobs);
      continue;
    }
    const uint64_t job = (uint64_t)taken++;
    pthread_mutex_unlock(&lock);
    const uint64_t result = Work(job, Work(job, 3) % kJobRounds);
    pthread_mutex_lock(&lock);
    checksum ^= result;
    if (++finished == queued) pthread_cond_signal(&batch_done);
  }
  pthread_mutex_unlock(&lock);
  return unused;
}

int main(void) {
  pthread_t workers[kWorkers];
  for (int i = 0; i < kWorkers; ++i) pthread_create(&workers[i], NULL, Serve, NULL);
  uint64_t value = 0;
  for (int batch = 0; batch < kBatches; ++batch) {
    value = Work(value, kMainRounds);
    pthread_mutex_lock(&lock);
    queued += kJobsInBatch;
    pthread_cond_broadcast(&has_jobs);
    while (finished < queued) WaitBriefly(&batch_done);
    pthread_mutex_unlock(&lock);
  }
  for (int i = 0; i < kWorkers; ++i) pthread_join(workers[i], NULL);
  return printf("%llx\n", (unsigned long long)(checksum ^ value)) < 0;
}
