-- What each user did with each of their items, for the words of a reason. Of several things, the
-- one that says most is named. A rating is a like from $liked on, or else in the top 30% of its
-- scale, which is taken to cover at least 1 to 5.
-- Input:  occasions, users, items; $liked, $lowest_rating, $highest_rating
-- Output: verbs (user_no, item_no, verb, times)
with named as (
    select
        users.number as user_no,
        items.number as item_no,
        case
            when occasions.meaning = 'sale' then '1 bought'
            when occasions.act = 'like' then '2 liked'
            when occasions.act = 'play' then '3 played'
            when occasions.act = 'watch' then '3 watched'
            when occasions.act = 'favourite' then '6 saved'
            when occasions.act = 'cart' then '7 picked out'
            when occasions.act = 'view' then '8 viewed'
            when $lowest_rating < $highest_rating and occasions.rating is not null
                then if(occasions.rating >= coalesce(
                    $liked, 0.3 * least($lowest_rating, 1) + 0.7 * greatest($highest_rating, 5)
                ), '2 liked', '4 rated')
            else '5 chose'
        end as ranked_verb
    from occasions
    inner join users on occasions.user_id = users.id
    inner join items on occasions.item_id = items.id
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
