#!/bin/sh
echo "The basket and the checkout answer."
