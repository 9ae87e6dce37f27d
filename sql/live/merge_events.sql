-- Gives a visitor's events to a user, apart from those that the user's erasure covers.
-- Input:  events; $visitor_id, $user_id, $erased_at (null if the user was never erased)
-- Output: events
delete from events
where user_id = $visitor_id and time <= $erased_at;

update events set user_id = $user_id
where user_id = $visitor_id;
