-- For UserCF, a user's neighbours are the voters, and each weighs its similarity.
-- Input:  neighbours (of users); $power
-- Output: voters (user_no, via, weight), where via is the neighbour
select source as user_no, neighbour as via, raised(similarity, $power) as weight
from neighbours;
