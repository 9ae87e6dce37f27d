-- The lines of orders that are no products: postage, fees, discounts and the bookkeeper's entries.
-- One sign is not enough, since a shop may sell a carriage clock, or code one product as MUG. So a
-- line needs a title that names nothing but a fee, or else an odd code and a second sign.
-- Input:  ledger (from ledger.sql), titles (item_id, title), catalogued (item_id)
-- Output: item_id, title, sign (the reason, in words), with the commonest line first
with vocabulary as (
    select
        string_split(
            'postage shipping delivery carriage freight handling fee fees charge charges surcharge'
            || ' commission discount discounts coupon voucher adjust adjustment rounding manual'
            || ' samples tax vat tip deposit insurance versand versandkosten porto gebühr rabatt'
            || ' gutschein pfand frais livraison remise envío envio descuento spedizione sconto'
            || ' verzendkosten korting frete frakt wysyłka доставка 送料 运费',
            ' '
        ) as fees,
        string_split(
            'next same day standard express priority free flat rate extra home international uk eu'
            || ' us bank card service payment sales packing packaging and cost costs code de di'
            || ' port gastos spese',
            ' '
        ) as qualifiers
),

baskets as (
    select basket_id, count(distinct item_id) as size from ledger
    where meaning = 'sale' and basket_id is not null
    group by basket_id
),

lines as (
    select
        item_id,
        count(*) as size,
        count(*) filter (where meaning = 'sale') as sales,
        count(*) filter (where meaning = 'undo' and act = 'buy') as credits,
        count(baskets.size) as in_baskets,
        count(*) filter (where baskets.size = 1) as alone
    from ledger
    left join baskets using (basket_id)
    group by item_id
),

described as (
    select
        lines.*,
        title,
        regexp_extract_all(lower(coalesce(title, item_id)), '\p{L}+') as words,
        regexp_extract_all(lower(item_id), '\p{L}+') as code_words,
        -- A code is odd if few others are like it in starting with a digit and in having one.
        20 * count(*) over (
            partition by regexp_matches(item_id, '^\d'), regexp_matches(item_id, '\d')
        ) <= count(*) over () as is_odd,
        sum(sales) over () > 0 as has_sales
    from lines
    left join titles using (item_id)
),

shop as (
    select count(*) as baskets, avg(cast(size <= 2 as integer)) as share_small from baskets
),

judged as (
    select
        described.*,
        case
            when has_sales and list_has_any(words, fees) and list_has_all(fees || qualifiers, words)
                then 'named as a fee'
            when not is_odd then null
            when list_has_any(words || code_words, fees)
                then 'an odd code, and named as a fee'
            when credits >= 3 and credits > sales then 'an odd code, and mostly credited'
            when
                exists (select 1 from catalogued)
                and item_id not in (select item_id from catalogued)
                then 'an odd code, and not in the catalogue'
            -- In a shop of small orders, a product that is this common is often bought alone.
            when
                10 * in_baskets >= shop.baskets and in_baskets * share_small >= 20
                and 50 * alone <= in_baskets * share_small
                then 'an odd code, in many orders and hardly ever alone'
        end as sign
    from described
    cross join vocabulary
    cross join shop
)

select item_id, title, sign from judged
where sign is not null
order by size desc, item_id asc;
