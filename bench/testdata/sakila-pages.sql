-- Ten pages of a rental shop on sakila, one statement to a line. They were fixed before any plan was made for them.
-- A film.
SELECT f.title, f.description, f.release_year, f.rating, f.rental_rate, l.name FROM film f JOIN language l ON l.language_id = f.language_id WHERE f.film_id = 1;
-- Its cast.
SELECT f.title, a.actor_id, a.first_name, a.last_name FROM film f JOIN film_actor fa ON fa.film_id = f.film_id JOIN actor a ON a.actor_id = fa.actor_id WHERE f.film_id = 1;
-- Where it is stocked.
SELECT f.title, i.inventory_id, i.store_id FROM film f JOIN inventory i ON i.film_id = f.film_id WHERE f.film_id = 1;
-- An actor's films.
SELECT a.first_name, a.last_name, f.film_id, f.title, f.release_year FROM actor a JOIN film_actor fa ON fa.actor_id = a.actor_id JOIN film f ON f.film_id = fa.film_id WHERE a.actor_id = 1;
-- A category's films.
SELECT c.name, f.film_id, f.title, f.rental_rate FROM category c JOIN film_category fc ON fc.category_id = c.category_id JOIN film f ON f.film_id = fc.film_id WHERE c.category_id = 1;
-- Signing in.
SELECT customer_id, first_name, active FROM customer WHERE email = 'mary.smith@sakilacustomer.org';
-- A customer's account.
SELECT c.first_name, c.last_name, c.email, a.address, a.postal_code, a.phone, ci.city, co.country FROM customer c JOIN address a ON a.address_id = c.address_id JOIN city ci ON ci.city_id = a.city_id JOIN country co ON co.country_id = ci.country_id WHERE c.customer_id = 1;
-- Their rentals.
SELECT r.rental_id, r.rental_date, r.return_date, f.title FROM rental r JOIN inventory i ON i.inventory_id = r.inventory_id JOIN film f ON f.film_id = i.film_id WHERE r.customer_id = 1;
-- Their payments.
SELECT c.first_name, c.last_name, p.payment_id, p.amount, p.payment_date FROM customer c JOIN payment p ON p.customer_id = c.customer_id WHERE c.customer_id = 1;
-- A receipt.
SELECT p.amount, p.payment_date, c.first_name, c.last_name, s.first_name FROM payment p JOIN customer c ON c.customer_id = p.customer_id JOIN staff s ON s.staff_id = p.staff_id WHERE p.payment_id = 1;
