-- What each user did with each of their items, for the words of a reason. Of several things, the
-- one that says most is named. A rating is a like from $liked on, or else in the top 30% of its
-- scale, which is taken to cover at least 1 to 5.
-- Input:  events, users, items; $liked, $lowest_rating, $highest_rating
-- Output: verbs (user_no, item_no, verb, times)
with named as (
    select
        users.number as user_no,
        items.number as item_no,
        case
            when regexp_matches(lower(events.event), 'buy|bought|purchas|^order|transaction|^sale')
                then '1 bought'
            when regexp_matches(lower(events.event), '^like|favou?rite') then '2 liked'
            when regexp_matches(lower(events.event), '^play|listen') then '3 played'
            when regexp_matches(lower(events.event), '^watch') then '3 watched'
            when regexp_matches(lower(events.event), '(^|[^e])view|click|visit') then '6 viewed'
            when events.event is null and events.quantity is not null then '1 bought'
            when $lowest_rating < $highest_rating and events.rating is not null
                then if(events.rating >= coalesce(
                    $liked, 0.3 * least($lowest_rating, 1) + 0.7 * greatest($highest_rating, 5)
                ), '2 liked', '4 rated')
            when events.event is null and events.basket_id is not null then '1 bought'
            else '5 chose'
        end as ranked_verb
    from events
    inner join users on events.user_id = users.id
    inner join items on events.item_id = items.id
    where coalesce(events.quantity, 1) >= 0
),

counted as (
    select user_no, item_no, ranked_verb, count(*) as times
    from named
    group by user_no, item_no, ranked_verb
)

select user_no, item_no, substr(min(ranked_verb), 3) as verb, min_by(times, ranked_verb) as times
from counted
group by user_no, item_no
order by user_no;
