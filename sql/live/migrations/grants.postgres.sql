-- Gives the tables and functions that a migration made the rights of those that they replace. A
-- table that replaces none gets the rights of one that is used alike.
-- Input:  the tables and functions of the earlier format, under the prefix old_
-- Output: grants
do $body$
declare
    one record;
begin
    for one in
        select made.oid::regclass as name, privilege_type, grantee, is_grantable
        from pg_class as made
        inner join pg_class as model on model.oid = coalesce(
            to_regclass('cfsql.old_' || regexp_replace(made.relname, '^previous_', '')),
            case
                when made.relname in ('impressions', 'merges', 'erasure_keys', 'nights')
                    then 'cfsql.erasures'::regclass
                else 'cfsql.old_publication'::regclass
            end
        )
        cross join aclexplode(model.relacl)
        where
            made.relnamespace = 'cfsql'::regnamespace and made.relkind = 'r'
            and made.relname <> all(string_to_array(current_setting('cfsql.earlier_tables'), ','))
            and made.relname not like 'old\_%'
    loop
        execute format(
            'grant %s on %s to %s %s', one.privilege_type, one.name,
            case when one.grantee = 0 then 'public' else one.grantee::regrole::text end,
            case when one.is_grantable then 'with grant option' end
        );
    end loop;

    for one in
        select
            made.oid::regprocedure as name,
            array(
                select case when grantee = 0 then 'public' else grantee::regrole::text end
                from aclexplode(model.proacl)
            ) as callers
        from pg_proc as made
        inner join pg_proc as model
            on model.pronamespace = made.pronamespace and model.proname = 'old_' || case
                when made.proname = 'rank_items' then 'recommend' else made.proname
            end
        where made.pronamespace = 'cfsql'::regnamespace and model.proacl is not null
    loop
        execute format('revoke execute on function %s from public', one.name);
        execute format(
            'grant execute on function %s to %s',
            one.name, array_to_string(one.callers || quote_ident(current_user), ', ')
        );
    end loop;
end $body$;
