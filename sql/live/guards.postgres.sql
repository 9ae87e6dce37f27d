-- What a new or migrated schema needs beside its tables and functions.
-- Output: the triggers on events and impressions, and columns without statistics
do $body$
declare
    one record;
begin
    if (select relkind from pg_class where oid = to_regclass('cfsql.events')) = 'r' then
        create trigger take_event before insert on events
        for each row execute function take_event();
        create trigger move_impression after insert on events
        for each row execute function move_impression();
    end if;

    -- pg_stats keeps samples of a column's values, where an erasure would not reach them.
    for one in
        select attrelid::regclass as name, attname
        from pg_attribute inner join pg_class on attrelid = pg_class.oid
        where
            relnamespace = 'cfsql'::regnamespace and relkind = 'r'
            and attname in ('user_id', 'visitor_id', 'basket_id', 'event_id', 'receipt', 'digest')
            and pg_has_role(relowner, 'usage')
    loop
        begin
            -- Giving a column its own type drops its samples, and rewrites nothing.
            execute format('alter table %s alter %I type text', one.name, one.attname);
            execute format('alter table %s alter %I set statistics 0', one.name, one.attname);
        exception when feature_not_supported then
            null;  -- A view reads the column. Each erasure then has it sampled anew.
        end;
    end loop;
end $body$;
