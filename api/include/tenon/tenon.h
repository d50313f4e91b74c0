/* tenon: compiles a SQL join to machine code once, and runs it on Arrow batches.
 *
 * Status     Calls return a tenon_status, which is negative for a failure. tenon_last_message then
 *            says what went wrong. No call aborts, prints or throws.
 * Ownership  An ArrowArray or ArrowArrayStream that is passed in is moved: tenon releases it, from
 *            any thread and even if the call fails. An ArrowSchema or a string that is passed in is
 *            only read during the call. What comes out is the caller's, and stays valid after its
 *            query and its input are gone. Handles may be freed in any order; freeing NULL is fine.
 * Threads    Any number of threads may use one query at once. A script, a result or a call
 *            belongs to one thread at a time.
 */
#ifndef TENON_TENON_H
#define TENON_TENON_H

#include <stddef.h>
#include <stdint.h>

#include "tenon/arrow_abi.h"

#define TENON_API __attribute__((visibility("default")))

#ifdef __cplusplus
extern "C" {
#endif

/* Status */

/* Later releases may add failures. */
typedef int tenon_status;
enum {
  TENON_OK = 0,
  TENON_DONE = 1,               /* A result has no more rows. */
  TENON_GATE_CLOSED = 2,        /* A build side is still loading. */
  TENON_AWAITING_WATERMARK = 3, /* An ASOF row waits for its build side's watermark. */
  TENON_AWAITING_MATCH = 4,     /* A row waits for its match, under `wait_on_miss`. */

  TENON_ERROR_SYNTAX = -1,
  TENON_ERROR_BINDER = -2,
  TENON_ERROR_UNSUPPORTED = -3,
  TENON_ERROR_USAGE = -4,
  TENON_ERROR_TRAP = -5,
  TENON_ERROR_CARDINALITY = -6,
  TENON_ERROR_INPUT = -7,
  TENON_ERROR_IO = -8,
  TENON_ERROR_LIMIT = -9,
  TENON_ERROR_CHECKPOINT = -10,
  TENON_ERROR_INTERNAL = -11,
  TENON_ERROR_CANCELLED = -12
};

/* These strings are static. The name of a failure is the CLASS of `error[CLASS]`. */
TENON_API const char* tenon_version(void);
TENON_API const char* tenon_status_name(tenon_status status);

/* Describes the calling thread's last failure or wait. Valid until that thread's next call. */
TENON_API const char* tenon_last_message(void);

/* Declaring and compiling */

typedef struct tenon_script tenon_script;
typedef struct tenon_query tenon_query;

TENON_API tenon_status tenon_script_new(const char* sql, size_t size, tenon_script** out);
TENON_API void tenon_script_free(tenon_script* script);

/* Each of these three gives its columns to a relation that the SQL does not declare, and is checked
 * against one that it does. tenon_script_add_table reads `rows` to its end. */
TENON_API tenon_status tenon_script_add_table(tenon_script* script, const char* name,
                                              struct ArrowArrayStream* rows);
/* A table without rows yet: the query can be explained, and runs once tenon_replace_table has
 * given every such table its rows. */
TENON_API tenon_status tenon_script_declare_table(tenon_script* script, const char* name,
                                                  const struct ArrowSchema* schema);
/* A NULL `name` stands for the driving relation, whatever the SQL calls it. */
TENON_API tenon_status tenon_script_declare_stream(tenon_script* script, const char* name,
                                                   const struct ArrowSchema* schema);

/* "threads": how many threads one call may use; "1" by default.
 * "clock":   "monotonic" by default, or "manual" for a clock that only tenon_set_clock moves.
 * "strings": the layout of VARCHAR columns in the output: "offsets" by default, "views", or
 *            "dictionary". */
TENON_API tenon_status tenon_script_set_option(tenon_script* script, const char* name,
                                               const char* value);

/* `interrupt` is asked often during long calls on the script and on its queries, on the thread that
 * made the call. If it returns nonzero, that call fails with TENON_ERROR_CANCELLED. Of tenon's
 * functions it may call only tenon_cancel. `context` must outlive the queries and their results. */
typedef int (*tenon_interrupt_fn)(void* context);
TENON_API tenon_status tenon_script_set_interrupt(tenon_script* script,
                                                  tenon_interrupt_fn interrupt, void* context);

/* The library opens no file and no connection, and refuses a script that names one, unless the host
 * reads for it. `open` then gets the relation's name, and a script that selects its rows with the
 * declared columns and options. It fills `out` with what `tenon run --format arrow` gives for that
 * script, and returns 0, or nonzero for a failure. It is called on the thread of the call that
 * needs the rows, and may call none of tenon's functions. `context` must outlive the queries.
 *
 * Tables and the streams of build sides are read by tenon_compile, and those streams then end. The
 * driving relation is read by each tenon_run. What the host declares or adds takes the place of
 * the source in the script. */
typedef int (*tenon_open_fn)(void* context, const char* name, const char* script,
                             struct ArrowArrayStream* out);
TENON_API tenon_status tenon_script_set_opener(tenon_script* script, tenon_open_fn open,
                                               void* context);
/* As the command line's --table or --stream. It needs an opener. A stream's `name` may be NULL. */
TENON_API tenon_status tenon_script_add_path(tenon_script* script, const char* name,
                                             const char* path, int is_stream);

/* A place where built tables outlive the process, and from which processes map them. It holds one
 * version of each name; both are 64 hex digits. tenon trusts the bytes that it is given, so the
 * host must see to it that they are undamaged. They are called by tenon_compile and
 * tenon_replace_table, but `unmap` from any thread, and may call none of tenon's functions. Those
 * that give an int give 0 for success. */
typedef struct tenon_table_cache {
  /* It must outlive the queries. */
  void* context;
  /* Gives just the bytes that were committed as this version, at a multiple of 64. They must stay
   * until `unmap` gets `mapping`. */
  int (*map)(void* context, const char* name, const char* version, const void** bytes, size_t* size,
             void** mapping);
  void (*unmap)(void* mapping);
  /* Begins an entry. If `exclusive`, it may give NULL while another process is making that name:
   * tenon then waits. Each draft is closed at last, whether or not it was committed. */
  void* (*draft)(void* context, const char* name, const char* version, int exclusive);
  int (*write)(void* draft, const void* bytes, size_t size);
  int (*commit)(void* draft);
  void (*close)(void* draft);
  /* For a table that the opener reads: writes to `text`, which has `size` bytes, a string that
   * changes whenever the source in `script` does. A failure writes the reason instead. `path` is
   * the source's first, by which the host can tell a pipe without opening it. */
  int (*identify)(void* context, const char* name, const char* script, const char* path, char* text,
                  size_t size);
  /* Hears why a table is not cached. */
  void (*warn)(void* context, const char* message);
} tenon_table_cache;
/* `cache` is copied. A table that the host adds is known by a hash of the columns that are read. */
TENON_API tenon_status tenon_script_set_cache(tenon_script* script, const tenon_table_cache* cache);

/* Compiles the script and loads its tables. Free the script to let go of the tables' batches. */
TENON_API tenon_status tenon_compile(const tenon_script* script, tenon_query** out);
TENON_API void tenon_query_free(tenon_query* query);

/* Has the opener read `path` with the columns and options of the relation `name`, or of the driving
 * one if that is NULL: rows to probe with, to push, or to replace a table with. */
TENON_API tenon_status tenon_open_path(tenon_query* query, const char* name, const char* path,
                                       struct ArrowArrayStream* out);

/* Describing a query. The caller releases a schema, and frees text with tenon_text_free. */

TENON_API tenon_status tenon_output_schema(tenon_query* query, struct ArrowSchema* out);
/* The columns of the stream `name`, or of the driving relation if `name` is NULL. */
TENON_API tenon_status tenon_input_schema(tenon_query* query, const char* name,
                                          struct ArrowSchema* out);
/* `format` is "text", "json" or "dot". */
TENON_API tenon_status tenon_explain(tenon_query* query, const char* format, char** out);
/* `format` is "json" or "prometheus". */
TENON_API tenon_status tenon_metrics(tenon_query* query, const char* format, char** out);
/* What looked like a mistake when the query was compiled, such as a table without data: one line
 * for each. */
TENON_API tenon_status tenon_warnings(tenon_query* query, char** out);
TENON_API void tenon_text_free(char* text);

/* Probing. These calls only make a result: rows are taken and joined as it is pulled. In a query
 * over tables alone, each result has its own LIMIT.
 *
 * A query that groups, sorts or unites its driving rows takes each result's rows as a whole input;
 * to sum up several, use tenon_push and then the signal "end". A GROUP BY of time windows instead
 * keeps its open windows from call to call. If the query reads only tables and the planner chose
 * another than the first to drive, only tenon_run serves: other rows are TENON_ERROR_USAGE. */

typedef struct tenon_result tenon_result;

TENON_API tenon_status tenon_probe(tenon_query* query, const struct ArrowSchema* schema,
                                   struct ArrowArray* batch, tenon_result** out);
TENON_API tenon_status tenon_probe_stream(tenon_query* query, struct ArrowArrayStream* batches,
                                          tenon_result** out);
/* Probes with the driving relation's own rows: an added table, a source, INSERT or VALUES. */
TENON_API tenon_status tenon_run(tenon_query* query, tenon_result** out);

/* TENON_OK fills `out` with a batch of at least one row and of bounded size, which the caller
 * releases. Any other status leaves `out` marked as released. After TENON_GATE_CLOSED,
 * TENON_AWAITING_WATERMARK or TENON_AWAITING_MATCH, feed the build side and call again. A failure
 * repeats. */
TENON_API tenon_status tenon_result_next(tenon_result* result, struct ArrowArray* out);
/* How many input rows have been taken, from the first on. After a wait, all of their output has
 * been given, so a host may instead free the result and offer the other rows later. */
TENON_API uint64_t tenon_result_taken(const tenon_result* result);
/* After TENON_AWAITING_MATCH: in how many microseconds the row will go on as a miss; else -1. The
 * wait belongs to the result, and begins anew if the rows are offered again. */
TENON_API int64_t tenon_result_timeout(const tenon_result* result);
/* Moves `result`, even if the call fails, into a stream for any Arrow consumer. A wait is a failure
 * of that stream. */
TENON_API tenon_status tenon_result_export(tenon_result* result, struct ArrowArrayStream* out);
TENON_API void tenon_result_free(tenon_result* result);

/* A few rows at a time, without Arrow. A call is made once and used for many, by one thread at a
 * time. Its buffers grow and its code is optimised within the first 100 uses or so. Then it
 * allocates nothing, unless the query has a LIMIT, groups, sorts or unites its driving rows, or has
 * streams with a watermark or a TTL. */

typedef struct tenon_call tenon_call;

/* Its column's type says which member counts. */
typedef struct tenon_value {
  union {
    /* BOOLEAN; an integer; a DECIMAL of up to 18 digits without its point; the days of a DATE and
     * the microseconds of a TIMESTAMP, or the nanoseconds of a TIMESTAMP_NS, from 1970; the
     * microseconds of a TIME, from midnight. */
    int64_t integer;
    uint64_t ubigint;
    double real; /* FLOAT or DOUBLE. */
    struct {
      const char* data;
      size_t size;
    } bytes; /* VARCHAR, JSON or INET as UTF-8 text without a final NUL, or BLOB. */
    struct {
      uint64_t low, high;
    } wide; /* A longer DECIMAL, a HUGEINT, or a UUID, whose first digits are the highest. */
    struct {
      int32_t months, days;
      int64_t micros;
    } interval;
  } as;
  int is_null;
} tenon_value;

/* Fails with TENON_ERROR_UNSUPPORTED if the query reads or gives a nested column, or has a two-way
 * join or `wait_on_miss`. */
TENON_API tenon_status tenon_call_new(tenon_query* query, tenon_call** out);
TENON_API void tenon_call_free(tenon_call* call);
/* How many rows it takes at once: 1,024, or 1 if a build side is a stream. */
TENON_API size_t tenon_call_capacity(const tenon_call* call);
/* Joins `rows` driving rows, each of which has a value for each column of tenon_input_schema.
 * `*out` gets `*out_rows` rows of the output's columns, which last until the next use of `call`.
 * After a wait, such as TENON_GATE_CLOSED, the row has not been taken. */
TENON_API tenon_status tenon_call_rows(tenon_call* call, const tenon_value* values, size_t rows,
                                       const tenon_value** out, size_t* out_rows);

/* Fails every result that the query has made so far, and its calls in progress, with
 * TENON_ERROR_CANCELLED. Later calls work as usual. Safe in a signal handler. */
TENON_API void tenon_cancel(tenon_query* query);

/* Changing the build sides */

/* Loads `rows` and swaps them in at once. A result that has begun keeps the old table to the end of
 * its batch. A failure changes nothing. */
TENON_API tenon_status tenon_replace_table(tenon_query* query, const char* name,
                                           struct ArrowArrayStream* rows);

typedef uint8_t tenon_op;
enum {
  TENON_OP_INSERT = 0,        /* +I */
  TENON_OP_UPDATE_BEFORE = 1, /* -U */
  TENON_OP_UPDATE_AFTER = 2,  /* +U */
  TENON_OP_DELETE = 3         /* -D */
};

/* The next four calls send events to the stream `name`. An event that can give no output is applied
 * within the call, and `out` may be NULL. Driving rows, every event of either side of a two-way
 * join, and every event of a driving stream that is grouped, sorted or united, can give output:
 * they need `out`, and are applied as that result is pulled.
 *
 * `op_count` is 0 for inserts, 1 for one op for all rows, or else the number of rows. */
TENON_API tenon_status tenon_push(tenon_query* query, const char* name,
                                  const struct ArrowSchema* schema, struct ArrowArray* batch,
                                  const tenon_op* ops, size_t op_count, tenon_result** out);
TENON_API tenon_status tenon_push_stream(tenon_query* query, const char* name,
                                         struct ArrowArrayStream* batches, const tenon_op* ops,
                                         size_t op_count, tenon_result** out);
/* `signal` is "history_start", "history_end", "heartbeat" or "end". */
TENON_API tenon_status tenon_signal(tenon_query* query, const char* name, const char* signal,
                                    tenon_result** out);
/* `micros` counts from 1970-01-01 UTC. */
TENON_API tenon_status tenon_watermark(tenon_query* query, const char* name, int64_t micros,
                                       tenon_result** out);

/* TENON_OK if the backfill gate is open, else TENON_GATE_CLOSED. */
TENON_API tenon_status tenon_gate(tenon_query* query);
/* Sets a manual clock, which starts at 0 and never moves back. */
TENON_API tenon_status tenon_set_clock(tenon_query* query, int64_t micros);

/* Checkpoints. A callback that fails makes its call fail with TENON_ERROR_IO. It may cancel
 * the query but not free it; its other calls on that query fail with TENON_ERROR_USAGE. */

/* Takes all `size` bytes. Returns 0, or nonzero for a failure. */
typedef int (*tenon_write_fn)(void* context, const void* bytes, size_t size);
/* Reads up to `size` bytes. Returns how many, 0 at the end, or a negative number for a failure. */
typedef int64_t (*tenon_read_fn)(void* context, void* bytes, size_t size);

/* Writes the state of the streams. Every side must have loaded, and every result must have been
 * pulled to its end or to a wait. Open time windows are saved; any other summary of the driving
 * rows is TENON_ERROR_CHECKPOINT until its stream has ended and it has been read. */
TENON_API tenon_status tenon_checkpoint(tenon_query* query, tenon_write_fn write, void* context);
/* Reads that state into a query that has had no event. After a failure, compile it again. */
TENON_API tenon_status tenon_restore(tenon_query* query, tenon_read_fn read, void* context);

#ifdef __cplusplus
}
#endif

#endif
