/* SQL that was written against format 1 gives the same results on a new recording. */
#include "support/outputs.h"

SUITE(sql);

/* Every table and view of format 1, with its columns in order. More may follow those. */
static const char *const released[][2] = {
    {"moment", "id,time_ns,baseline"},
    {"process", "id,uid,pid,ppid,host,name,label,argv,begin_ns,start_wall_ns,domains,bad_settings,"
                "folded_count"},
    {"path", "id,parent,link,kind,domain,name,clock"},
    {"span", "id,path,offset_ns,duration_ns,origin,unnested,metadata"},
    {"sample", "id,moment,process,until_ns,state,collection,end_estimated,dropped"},
    {"thread", "sample,seq,thread,tid,name,begin_ns,end_ns,cpu_ns,kernel_state"},
    {"change", "sample,seq,thread,path,count,sum_ns,min_ns,max_ns,histogram,warnings,metadata,"
               "metadata_ns"},
    {"open_task", "sample,seq,thread,path,begin_ns,age_ns,count,stopped"},
    {"run", "sample,seq,thread,tier,first_span,span_count,lost_count,lost_begin_ns,lost_end_ns"},
    {"counter", "sample,seq,domain,name,type,value"},
    {"warning", "sample,seq,code,count"},
    {"task_total", "kind,domain,name,clock,count,sum_ns,mean_ns,max_ns"},
    {"timeline", "process,thread,kind,domain,name,clock,begin_ns,duration_ns,metadata"},
};

Test(sql, every_column_keeps_its_name_and_position)
{
    run_ok("itt-top record -o r.db -- script 'marker d m'");
    for (size_t i = 0; i < COUNT_OF(released); i++) {
        const char *const found =
            query("r.db", text("SELECT group_concat(name) || ',' FROM pragma_table_info('%s')",
                               released[i][0]));
        const char *const wanted = text("%s,", released[i][1]);
        cr_assert(strncmp(found, wanted, strlen(wanted)) == 0, "%s has %s", released[i][0], found);
    }
}

/* Quoted, so that a value's type counts too. There is no ORDER BY, so the order does as well. */
static const char *rows_of(const char *file, const char *const table[2])
{
    return run_ok("sqlite3 -init /dev/null -readonly -quote %s 'SELECT %s FROM %s'", file, table[1],
                  table[0]);
}

Test(sql, a_new_recording_of_the_same_data_has_the_same_rows)
{
    static const char *const names[] = {"v1", "v1-processes", "v1-window", "v1-live"};
    require_program("sqlite3");
    size_t with_rows[COUNT_OF(released)] = {0};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const char *const old = text("\"$SOURCE/tests/fixtures/%s.db\"", names[i]);
        run_ok("itt-top record --force -o new.db %s", old);
        for (size_t table = 0; table < COUNT_OF(released); table++) {
            const char *const before = rows_of(old, released[table]);
            const char *const after = rows_of("new.db", released[table]);
            with_rows[table] += before[0] != 0;
            cr_assert_str_eq(after, before, "%s of %s is\n%.1500s\nand was\n%.1500s",
                             released[table][0], names[i], after, before);
        }
    }
    for (size_t table = 0; table < COUNT_OF(released); table++)
        cr_assert(with_rows[table] > 0, "no fixture has a row in %s", released[table][0]);
}
