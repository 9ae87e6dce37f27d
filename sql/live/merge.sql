-- Notes a merge, for the events that arrive late, for the database and for a later erasure.
-- Input:  impressions, merges; $visitor_id, $user_id, $merged_at, $erased_at
-- Output: impressions, merges
delete from impressions
where user_id = $visitor_id and time <= $erased_at;

update impressions set user_id = $user_id
where user_id = $visitor_id;

-- Whoever was merged into the visitor follows, so that no one has to walk a chain.
update merges set user_id = $user_id
where user_id = $visitor_id;

delete from merges
where visitor_id = $user_id and user_id = $user_id;

-- A visitor who logs in as the same user again and again keeps one row.
delete from merges
where
    visitor_id = $visitor_id and user_id = $user_id
    and merged_at = (
        select max(merged_at) from merges
        where visitor_id = $visitor_id
    );

insert into merges values ($visitor_id, $merged_at, $user_id)
on conflict do nothing;
