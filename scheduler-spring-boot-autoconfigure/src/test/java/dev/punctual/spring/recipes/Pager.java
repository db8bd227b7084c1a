package dev.punctual.spring.recipes;

interface Pager {

    void page(String message);
}
